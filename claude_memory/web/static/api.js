// Talks to the service. The token stays in localStorage, which no other port can read.

import { param } from "./route.js";

const RECONNECT_MS = 2000;
const NO_SERVICE = "The service does not answer. Run `claude-memory ui` to start it again.";
const NO_TOKEN = "The token is out of date. Open the address that `claude-memory ui` prints.";

export function takeTokenFromAddress() {
  const token = new URLSearchParams(location.search).get("token");
  if (token) {
    localStorage.setItem("token", token);
    history.replaceState(null, "", `/${location.hash}`);
  }
}

/** Runs an operation on a project, or on all of them if it is null. */
export async function call(name, args = {}, project = param("project") || null) {
  const body = JSON.stringify({ project, arguments: args });
  return (await request(name, { method: "POST", body })).json();
}

/** Follows the service's events. A hidden tab lets go: browsers allow a host six connections. */
export async function followChanges(onChange, onConnection) {
  let leaving;
  document.addEventListener("visibilitychange", () => document.hidden && leaving?.abort());
  for (;;) {
    while (document.hidden) await eventOf(document, "visibilitychange");
    leaving = new AbortController();
    try {
      const events = (await request("events", { signal: leaving.signal })).body.getReader();
      onConnection(null);
      while (!(await events.read()).done) await onChange();
      onConnection(NO_SERVICE);
    } catch (error) {
      if (leaving.signal.aborted) continue;
      onConnection(error.message === NO_TOKEN ? NO_TOKEN : NO_SERVICE);
    }
    await sleep(RECONNECT_MS);
  }
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const eventOf = (target, name) =>
  new Promise((resolve) => target.addEventListener(name, resolve, { once: true }));

async function request(name, options) {
  const headers = { Authorization: `Bearer ${localStorage.getItem("token")}` };
  const response = await fetch(`/api/${name}`, { ...options, headers }).catch(() => {
    throw new Error(NO_SERVICE);
  });
  if (response.ok) return response;
  if (response.status === 401) throw new Error(NO_TOKEN);
  const isJson = response.headers.get("Content-Type") === "application/json";
  throw new Error(isJson ? (await response.json()).error : await response.text());
}
