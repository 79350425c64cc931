// Talks to the service. The token stays in localStorage, which no other port can read.

import { hasProblem, setProblem } from "./connection.js";
import { param } from "./route.js";

const RECONNECT_MS = 2000;
const SILENCE_MS = 7000; // The service sends a beat every two seconds.
const REQUEST_MS = 60_000;
const NO_SERVICE = "The service does not answer. Run `claude-memory ui` to start it again.";
const NO_TOKEN = "The token is out of date. Open the address that `claude-memory ui` prints.";

let failures = 0;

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
  const signal = AbortSignal.timeout(REQUEST_MS);
  return (await request(name, { method: "POST", body, signal })).json();
}

/** Follows the service's events. A hidden tab lets go: browsers allow a host six connections. */
export async function followChanges(refresh) {
  let leaving;
  let isDue = false;
  let isRefreshing = false;

  async function catchUp() {
    isDue = true;
    if (isRefreshing) return;
    isRefreshing = true;
    while (isDue) {
      isDue = false;
      const failuresBefore = failures;
      await refresh(() => failures === failuresBefore && setProblem(null));
    }
    isRefreshing = false;
  }

  document.addEventListener("visibilitychange", () => document.hidden && leaving?.abort());
  for (;;) {
    while (document.hidden) await eventOf(document, "visibilitychange");
    const stream = (leaving = new AbortController());
    let silence = setTimeout(() => stream.abort(), SILENCE_MS);
    try {
      const { body } = await request("events", { signal: stream.signal });
      const events = body.pipeThrough(new TextDecoderStream()).getReader();
      for (let read; !(read = await events.read()).done;) {
        clearTimeout(silence);
        silence = setTimeout(() => stream.abort(), SILENCE_MS);
        if (read.value.includes("changed") || hasProblem()) catchUp();
      }
      fail(NO_SERVICE);
    } catch (error) {
      fail(error.message === NO_TOKEN ? NO_TOKEN : document.hidden ? "Asleep" : NO_SERVICE);
    }
    clearTimeout(silence);
    if (!document.hidden) await sleep(RECONNECT_MS);
  }
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const eventOf = (target, name) =>
  new Promise((resolve) => target.addEventListener(name, resolve, { once: true }));

function fail(problem) {
  failures += 1;
  setProblem(problem);
  return new Error(problem);
}

async function request(name, options) {
  const headers = { Authorization: `Bearer ${localStorage.getItem("token")}` };
  const response = await fetch(`/api/${name}`, { ...options, headers }).catch(() => {
    throw fail(NO_SERVICE);
  });
  if (response.ok) return response;
  if (response.status === 401) throw fail(NO_TOKEN);
  const isJson = response.headers.get("Content-Type") === "application/json";
  throw new Error(isJson ? (await response.json()).error : await response.text());
}
