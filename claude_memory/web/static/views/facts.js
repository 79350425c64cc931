import { call } from "../api.js";
import { change, correct } from "../corrections.js";
import { h } from "../dom.js";
import { capitalised, number } from "../format.js";
import { projectName } from "../frame.js";
import { live } from "../live.js";
import {
  choice,
  empty,
  factRow,
  heading,
  howToStart,
  optionsOf,
  pager,
  searchBox,
  WEIGHTS,
} from "../parts.js";
import { link, linkWith, offsetParam, param } from "../route.js";

const PAGE = 100;
const KINDS = {
  stack: "Setup",
  rules: "Rules",
  decisions: "Decisions",
  lessons: "Lessons",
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
    newFactForm(),
    h(".toolbar", searchBox("q", "Filter facts", list), choice("kind", "Kind", kinds, list)),
    list,
  ];
}

function newFactForm() {
  const project = param("project") || null;
  const placeholder = `Add a fact to ${project ? projectName(project) : "every project"}`;
  const text = h("input", { placeholder, "aria-label": "A new fact", required: true });
  const weight = h("select", { "aria-label": "Its weight" }, optionsOf(WEIGHTS, "2"));

  function onsubmit(event) {
    event.preventDefault();
    const [wording, chosen] = [text.value, Number(weight.value)];
    text.value = "";
    change(`Added: ${wording}`, async () => {
      const said = { text: wording, scope: project ? null : "global" };
      const takeBack = await correct("remember", said, project).catch((error) => {
        text.value ||= wording;
        throw error;
      });
      for (const { id, weight } of takeBack.result.facts)
        if (weight !== chosen) await correct("edit", { id, weight: chosen });
      return takeBack;
    });
  }
  return h("form.toolbar.editor", { onsubmit }, text, weight, h("button.primary", "Add"));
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

const kind = (facts) => h(".kind", h("h3", KINDS[facts[0].kind]), h(".rows", facts.map(factRow)));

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
    howToStart(),
    "Tell your agent something that lasts, such as “We use PostgreSQL 16”, and it appears here.",
  );
}
