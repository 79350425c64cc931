import { call } from "../api.js";
import { correct, correction, editButton } from "../corrections.js";
import { h } from "../dom.js";
import { number, projectName } from "../format.js";
import { live } from "../live.js";
import { ago, badge, button, empty, heading, meta, quoted } from "../parts.js";
import { link } from "../route.js";
import { withCode } from "../text.js";

const SHOWN = 25;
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
  /** The same card, or else the one that has taken its place. */
  function reselect() {
    const all = cases();
    select(
      all.find((card) => card.dataset.id === selected.id) ?? all[selected.index] ?? all.at(-1),
    );
  }
  const move = (step) => () => cases()[selected.index + step]?.focus();

  const list = live(() => call("web.waiting", { limit: SHOWN }), draw, reselect);
  list.addEventListener("focusin", ({ target }) => select(target.closest(".case")));
  const keys = h(".keys", button("Next", "j", move(1)), button("Previous", "k", move(-1)));
  return [
    h(".inbox-top", heading("Inbox", "What waits for your word before agents rely on it."), keys),
    list,
  ];
}

function draw({ conflicts, requests, proposals }) {
  if (!conflicts.total && !requests.total && !proposals.total) {
    const help =
      "Facts that contradict each other, and those that are likely but not plain, wait here.";
    return empty("inbox", "Nothing to review", help);
  }
  return [
    group("Conflicts", conflicts, conflict),
    group("Asked by an agent", requests, request),
    group("Proposed", proposals, proposal),
  ];
}

const group = (title, { items, total }, drawOne) =>
  total > 0 &&
  h(
    "section",
    h("h2", title, " ", badge(number(total))),
    items.map(drawOne),
    total > SHOWN && h("p.more", `${number(total - SHOWN)} more follow as you decide these.`),
  );

const card = (id, ...content) => h("article.card.case", { "data-id": id, tabindex: 0 }, content);

const title = (fact) => h("a.title", { href: link("facts", fact.id) }, withCode(fact.text));

const evidence = (fact) => fact.receipts.slice(-1).map(quoted);

const about = (fact) => meta(projectName(fact.project), fact.predicate.replaceAll("_", " "));

function conflict(pair) {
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

function proposal(fact) {
  const shown = title(fact);
  const actions = h(
    ".actions",
    correction("Approve", "a", "approve", fact, "Approved", "primary"),
    editButton(fact, shown),
    correction("Reject", "r", "forget", fact, "Rejected", "danger"),
    fact.project && correction("Promote", "p", "promote", fact, "Promoted"),
  );
  return card(fact.id, h(".side", about(fact), shown, actions), h(".side", evidence(fact)));
}

function request({ action, kind, fact, at }) {
  const decide = (accept, verb) => () =>
    correct("decide", { action, accept }, `${verb} the request about: ${fact.text}`);
  const actions = h(
    ".actions",
    button("Allow", "a", decide(true, "Allowed"), "primary"),
    button("Decline", "r", decide(false, "Declined"), "danger"),
  );
  const asked = meta(
    projectName(fact.project),
    `An agent asks to ${REQUESTS[kind] ?? kind}`,
    ago(at),
  );
  return card(action, h(".side", asked, title(fact), actions), h(".side", evidence(fact)));
}
