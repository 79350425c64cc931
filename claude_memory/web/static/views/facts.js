import { call } from "../api.js";
import { h } from "../dom.js";
import { capitalised, number, plural, projectName } from "../format.js";
import { live } from "../live.js";
import { ago, badge, choice, empty, heading, meta, pager, searchBox } from "../parts.js";
import { link, linkWith, offsetParam, param } from "../route.js";
import { withCode } from "../text.js";

const PAGE = 100;
const KINDS = {
  stack: "Stack",
  rules: "Rules",
  decisions: "Decisions",
  preferences: "Preferences",
  commands: "Commands",
  other: "Other",
};

const chosenStatus = () => param("status") ?? "active";

export function factsView() {
  const list = live(
    () =>
      call("web.fact_list", {
        status: chosenStatus(),
        kind: param("kind"),
        words: param("q"),
        limit: PAGE,
        offset: offsetParam(),
      }),
    ({ facts, counts, total }) => [
      statusTabs(counts),
      facts.length ? runsOf(facts, "project").map(project) : nothing(counts),
      pager({ offset: offsetParam(), count: facts.length, size: PAGE, total }),
    ],
  );
  const kinds = [["", "All kinds"], ...Object.entries(KINDS)];
  return [
    heading("Facts", "What your agents are told, each with the words that it came from."),
    h(".toolbar", searchBox("q", "Filter facts", list), choice("kind", "Kind", kinds, list)),
    list,
  ];
}

function statusTabs(counts) {
  const tab = ([status, count]) =>
    (count > 0 || status === chosenStatus()) &&
    h(
      "a",
      { href: linkWith({ status }), "aria-current": status === chosenStatus() },
      capitalised(status),
      h("span", number(count)),
    );
  return h("nav.tabs", { "aria-label": "Status" }, Object.entries(counts).map(tab));
}

/** The facts arrive in order, so a group is a run of them. */
function runsOf(facts, field) {
  const values = [...new Set(facts.map((fact) => fact[field]))];
  return values.map((value) => facts.filter((fact) => fact[field] === value));
}

const project = (facts) =>
  h(
    "section",
    h("h2", { title: facts[0].project }, projectName(facts[0].project)),
    h(".card", runsOf(facts, "kind").map(kind)),
  );

const kind = (facts) => h(".kind", h("h3", KINDS[facts[0].kind]), h(".rows", facts.map(row)));

function row(fact) {
  const receipts = fact.receipts.length + (fact.receipts_omitted ?? 0);
  return h(
    "a.row.fact",
    { href: link("facts", fact.id), "data-id": fact.id },
    h(
      ".text",
      h("span", withCode(fact.text)),
      fact.status !== "active" && badge(fact.status),
      fact.status === "active" && fact.conflicts_with && badge("in conflict", "disputed"),
    ),
    meta(receipts > 1 && plural(receipts, "receipt"), ago(fact.receipts[0]?.at ?? fact.valid_from)),
  );
}

function nothing(counts) {
  if (param("q") || param("kind")) {
    const search = h(
      "a",
      { href: link("search", "", { q: param("q") }) },
      "Search the conversations",
    );
    return empty("facts", "No facts match", [search, " for what never became a fact."]);
  }
  if (counts.all) return empty("facts", `No ${chosenStatus()} facts`, "The other tabs hold some.");
  return empty(
    "facts",
    "No facts yet",
    "Tell your agent something that lasts, such as “We use PostgreSQL 16”, and it appears here.",
    withCode('You can also run `claude-memory remember "…"` in a project.'),
  );
}
