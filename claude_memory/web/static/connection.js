// The indicator that says whether what is shown is current. It says "Live" only if nothing is amiss.

import { fill, h } from "./dom.js";
import { withCode } from "./text.js";

export const connection = h(".connection");

let problem = "Connecting…";
let hasConnected = false;
const lagging = new Map();

/** `null` once the service has answered and every region has been refreshed. */
export function setProblem(text) {
  problem = text;
  hasConnected = true;
  show();
}

export const hasProblem = () => problem !== null;

/** Says why a region is behind, or with no reason, that it has caught up. */
export function setLagging(region, reason) {
  if (reason) lagging.set(region, reason);
  else lagging.delete(region);
  show();
}

function show() {
  for (const region of lagging.keys()) if (!region.isConnected) lagging.delete(region);
  const [reason] = lagging.values();
  const text = problem ?? reason ?? "Live";
  if (connection.title === text) return;
  connection.title = text;
  const isLost = problem !== null && hasConnected;
  connection.dataset.state = isLost ? "lost" : text === "Live" ? "live" : "behind";
  fill(connection, isLost ? h("span", { role: "alert" }, withCode(text)) : text);
}
