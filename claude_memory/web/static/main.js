// Shows the view that the address names, keeps it live, and handles the keyboard.

import { followChanges, sleep, takeTokenFromAddress } from "./api.js";
import { undo } from "./corrections.js";
import { fill, h } from "./dom.js";
import { capitalised } from "./format.js";
import { refreshAll } from "./live.js";
import { empty } from "./parts.js";
import { currentRoute, enterEntry, keepInEntry, link } from "./route.js";
import { sidebar } from "./sidebar.js";
import { briefView } from "./views/brief.js";
import { factView } from "./views/fact.js";
import { factsView } from "./views/facts.js";
import { healthView } from "./views/health.js";
import { inboxView } from "./views/inbox.js";
import { projectsView } from "./views/projects.js";
import { searchView } from "./views/search.js";
import { sessionView } from "./views/session.js";
import { sessionsView } from "./views/sessions.js";

const VIEWS = new Map([
  ["brief", briefView],
  ["facts", (id) => (id ? factView(id) : factsView())],
  ["inbox", inboxView],
  ["search", searchView],
  ["sessions", (id) => (id ? sessionView(id) : sessionsView())],
  ["projects", projectsView],
  ["health", healthView],
]);
// While history is being read, the page rests this many times as long as a refresh took.
const REST_FACTOR = 4;
const SCROLL_PAUSE_MS = 100;

const main = document.getElementById("view");
let viewsShown = 0;
let isSettled = false;
let scrollTimer;

async function showView(oldHash) {
  enterEntry(oldHash);
  const [{ view, id }, scroll] = [currentRoute(), history.state?.scroll];
  const shown = ++viewsShown;
  isSettled = false;
  document.title = `${capitalised(view)} · claude-memory`;
  fill(main, (VIEWS.get(view) ?? unknownView)(id));
  scrollTo(0, 0);
  if (view === "search" && !scroll) main.querySelector("input").focus();
  await Promise.all([...main.querySelectorAll(".live")].map((region) => region.ready));
  if (shown !== viewsShown) return;
  if (scroll !== undefined) scrollTo(0, scroll);
  isSettled = true;
}

const keepScroll = () => isSettled && keepInEntry({ scroll: scrollY });

const unknownView = () =>
  empty("search", "There is no such page", h("a", { href: link("facts") }, "Go to the facts"));

async function refresh(onCurrent) {
  const started = performance.now();
  await refreshAll({ asked: false });
  onCurrent();
  await sleep((performance.now() - started) * REST_FACTOR);
}

/** A key works the control with that `data-key`: in the chosen card, or else outside any card. */
function onKey(event) {
  const isTyping = event.target.matches("input, select");
  if (isTyping && event.key === "Escape") event.target.blur();
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.repeat && !"jk".includes(event.key)) return;
  const control = [...main.querySelectorAll("[data-key]")].find(
    (element) => element.dataset.key === event.key && !element.closest(".case:not([aria-current])"),
  );
  const card = control?.closest(".case");
  if (card && !isInView(card)) card.scrollIntoView({ block: "center" });
  else if (control?.matches("input")) control.focus();
  else if (control) control.click();
  else if (event.key === "/") location.hash = link("search");
  else if (event.key === "u") undo();
  else return;
  event.preventDefault();
}

function isInView(card) {
  const { top, bottom } = card.querySelector(".title, form").getBoundingClientRect();
  return top >= 0 && bottom <= innerHeight;
}

takeTokenFromAddress();
history.scrollRestoration = "manual";
const side = fill(document.getElementById("sidebar"), sidebar([...VIEWS.keys()]));
await side.querySelector(".live").ready; // Views name projects by the labels that it loads.
showView();
addEventListener("hashchange", ({ oldURL }) => {
  showView(new URL(oldURL).hash);
  for (const region of side.querySelectorAll(".live")) region.refresh();
});
addEventListener("scroll", () => {
  clearTimeout(scrollTimer);
  scrollTimer = setTimeout(keepScroll, SCROLL_PAUSE_MS);
});
addEventListener("click", keepScroll, { capture: true });
addEventListener("beforeunload", keepScroll);
addEventListener("keydown", onKey);
followChanges(refresh);
