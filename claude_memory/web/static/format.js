// Values as people read them.

import { AGENTS } from "./agents.js"; // The service makes it from its table of agents.

const AGES = [
  ["year", 365 * 86400],
  ["month", 30 * 86400],
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
];

export const agentName = (source) =>
  AGENTS[source] ?? AGENTS[source.replace(/_(tasks|files|database)$/, "")] ?? source;

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const number = (value) => value.toLocaleString("en");

export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const day = (at) => new Date(at).toLocaleDateString(undefined, { dateStyle: "medium" });

export const minute = (at) =>
  new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export const clock = (at) => new Date(at).toLocaleTimeString(undefined, { timeStyle: "short" });

export function age(at) {
  const seconds = (Date.now() - new Date(at)) / 1000;
  const [unit, length] = AGES.find(([, length]) => seconds >= length) ?? [];
  return unit ? `${plural(Math.floor(seconds / length), unit)} ago` : "just now";
}

export function size(bytes) {
  const step = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 3);
  return `${(bytes / 1000 ** step).toFixed(step ? 1 : 0)} ${["B", "kB", "MB", "GB"][step]}`;
}
