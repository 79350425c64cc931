import { call } from "../api.js";
import { action, change, correct, correction, decided, editable } from "../corrections.js";
import { h } from "../dom.js";
import { number, plural } from "../format.js";
import { projectName } from "../frame.js";
import { live } from "../live.js";
import {
  ago,
  badge,
  button,
  empty,
  heading,
  meta,
  notice,
  pager,
  quoted,
  searchBox,
} from "../parts.js";
import { link, offsetParam, param } from "../route.js";
import { withCode } from "../text.js";

const PAGE = 25;
const REQUESTS = {
  forget: "forget this",
  promote: "use this in every project",
  resolve: "keep this one of two that conflict",
};

export function inboxView() {
  let selected = { id: null, index: 0 };
  const cases = () => [...list.querySelectorAll(".case")];

  function select(card) {
    if (!card) return;
    list.querySelector(".case[aria-current]")?.removeAttribute("aria-current");
    card.setAttribute("aria-current", "true");
    selected = { id: card.dataset.id, index: cases().indexOf(card) };
  }
  /** After the reader's own decision, the card that has taken the place of theirs. */
  function moveOn({ target }) {
    const index = cases().indexOf(target);
    target.remove();
    select(cases()[index] ?? cases().at(-1));
  }
  /** A card that something else took away leaves none chosen. */
  function reselect() {
    const all = cases();
    select(selected.id === null ? all[0] : all.find((card) => card.dataset.id === selected.id));
    if (!all.length) selected = { id: null, index: 0 };
  }
  const move = (step) => () => {
    const index = selected.index + (list.querySelector(".case[aria-current]") ? step : 0);
    (cases()[index] ?? cases().at(step > 0 ? -1 : 0))?.focus();
  };

  const load = () => call("web.waiting", { words: param("q"), limit: PAGE, offset: offsetParam() });
  const list = live(load, draw, reselect);
  list.addEventListener("focusin", ({ target }) => select(target.closest(".case")));
  list.addEventListener("decided", moveOn);
  const keys = [button("Next", "j", move(1)), button("Previous", "k", move(-1))];
  return [
    heading("Inbox", "What waits for your word before agents rely on it."),
    h(".toolbar", searchBox("q", "Filter the inbox", list), h(".keys", keys)),
    list,
  ];
}

function draw({ conflicts, requests, proposals, before }) {
  const groups = [conflicts, requests, proposals];
  const total = Math.max(...groups.map((one) => one.total));
  if (!total) {
    const help =
      "Facts that contradict each other, and those that are likely but not plain, wait here.";
    return param("q")
      ? empty("inbox", "Nothing matches")
      : empty("inbox", "Nothing to review", help);
  }
  const evidence = (fact) => fact.receipts.slice(-1).map((r) => quoted(r, before[r.message_id]));
  const group = (title, { items, total }, drawOne, ...controls) =>
    items.length > 0 &&
    h(
      "section",
      h("h2.with-actions", h("span", title, " ", badge(number(total))), controls),
      items.map((item) => drawOne(item, evidence)).filter((one) => !decided.has(one.dataset.id)),
    );
  const count = Math.max(...groups.map((one) => one.items.length));
  return [
    group("Conflicts", conflicts, conflict),
    group("Asked by an agent", requests, request),
    group("Proposed, or maybe outdated", proposals, proposal, rejectAll()),
    pager({ offset: offsetParam(), count, size: PAGE, total }),
  ];
}

/** Rejects the proposals on this page. A fact that may be outdated is decided by itself. */
function rejectAll() {
  function reject({ target }) {
    const cards = [...target.closest("section").querySelectorAll('[data-status="proposed"]')];
    const ids = cards.map((one) => one.dataset.id);
    const done = `Rejected ${plural(ids.length, "proposal")}`;
    if (ids.length) change(done, () => correct("forget_many", { ids }), cards);
  }
  return button("Reject all shown", null, reject, "danger");
}

const card = (id, ...content) => h("article.card.case", { "data-id": id, tabindex: 0 }, content);

const title = (fact) => h("a.title", { href: link("facts", fact.id) }, withCode(fact.text));

const about = (fact) => meta(projectName(fact.project), fact.predicate.replaceAll("_", " "));

function conflict(pair, evidence) {
  const side = (fact, index) =>
    h(
      ".side",
      h(".standing", badge(index ? "disputes it" : "holds now", fact.status), about(fact)),
      title(fact),
      evidence(fact),
      h(
        ".actions",
        correction("Keep this one", "12"[index], "resolve", fact, "Kept"),
        correction("Forget", "fg"[index], "forget", fact, "Forgotten", "danger"),
      ),
    );
  return card(pair[1].id, pair.map(side));
}

function proposal(fact, evidence) {
  const [shown, edit] = editable(fact, title(fact));
  const actions = h(
    ".actions",
    correction("Approve", "a", "approve", fact, "Approved", "primary"),
    !fact.author && edit,
    correction("Reject", "r", "forget", fact, "Rejected", "danger"),
    !fact.author && fact.project && correction("Promote", "p", "promote", fact, "Promoted"),
  );
  const why = fact.outdated && notice(`It may be outdated: ${fact.outdated}.`);
  const sides = [h(".side", about(fact), shown, why, actions), h(".side", evidence(fact))];
  const element = card(fact.id, sides);
  element.dataset.status = fact.status;
  return element;
}

function request({ action: id, kind, fact, at }, evidence) {
  const decide = (accept) => () => correct("decide", { action: id, accept });
  const done = (verb) => `${verb} the request about: ${fact.text}`;
  const actions = h(
    ".actions",
    action("Allow", "a", done("Allowed"), decide(true), "primary"),
    action("Decline", "r", done("Declined"), decide(false), "danger"),
  );
  const asked = meta(
    projectName(fact.project),
    `An agent asks to ${REQUESTS[kind] ?? kind}`,
    ago(at),
  );
  return card(id, h(".side", asked, title(fact), actions), h(".side", evidence(fact)));
}
