// Shows the view that the address names, keeps it live, and handles the keyboard.

import { followChanges, sleep, takeTokenFromAddress } from "./api.js";
import { undo } from "./corrections.js";
import { fill, h } from "./dom.js";
import { capitalised } from "./format.js";
import { refreshAll } from "./live.js";
import { empty } from "./parts.js";
import { currentRoute, link } from "./route.js";
import { connection, sidebar } from "./sidebar.js";
import { withCode } from "./text.js";
import { factView } from "./views/fact.js";
import { factsView } from "./views/facts.js";
import { healthView } from "./views/health.js";
import { inboxView } from "./views/inbox.js";
import { searchView } from "./views/search.js";
import { sessionView } from "./views/session.js";
import { sessionsView } from "./views/sessions.js";

const VIEWS = new Map([
  ["facts", (id) => (id ? factView(id) : factsView())],
  ["inbox", inboxView],
  ["search", searchView],
  ["sessions", (id) => (id ? sessionView(id) : sessionsView())],
  ["health", healthView],
]);
// While history is being read, the page rests this many times as long as a refresh took.
const REST_FACTOR = 4;

const main = document.getElementById("view");

function showView() {
  const { view, id } = currentRoute();
  document.title = `${capitalised(view)} · claude-memory`;
  fill(main, (VIEWS.get(view) ?? unknownView)(id));
  scrollTo(0, 0);
  if (view === "search") main.querySelector("input").focus();
}

const unknownView = () =>
  empty("search", "There is no such page", h("a", { href: link("facts") }, "Go to the facts"));

async function onChange() {
  const started = performance.now();
  await refreshAll({ asked: false });
  await sleep((performance.now() - started) * REST_FACTOR);
}

function onConnection(problem) {
  connection.dataset.state = problem ? "lost" : "live";
  fill(connection, problem ? h("span", { role: "alert" }, withCode(problem)) : "Live");
}

/** A key works the control with that `data-key`: in the selected card, or else outside any card. */
function onKey(event) {
  const isTyping = event.target.matches("input, select");
  if (isTyping && event.key === "Escape") event.target.blur();
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.repeat && !"jk".includes(event.key)) return;
  const control = [...main.querySelectorAll("[data-key]")].find(
    (element) => element.dataset.key === event.key && !element.closest(".case:not([aria-current])"),
  );
  if (control?.matches("input")) control.focus();
  else if (control) control.click();
  else if (event.key === "/") location.hash = link("search");
  else if (event.key === "u") undo();
  else return;
  event.preventDefault();
}

takeTokenFromAddress();
const side = fill(document.getElementById("sidebar"), sidebar([...VIEWS.keys()]));
showView();
addEventListener("hashchange", () => {
  showView();
  for (const region of side.querySelectorAll(".live")) region.refresh();
});
addEventListener("keydown", onKey);
followChanges(onChange, onConnection);
