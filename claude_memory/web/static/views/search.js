import { call } from "../api.js";
import { speaker } from "../conversation.js";
import { h } from "../dom.js";
import { agentName, day } from "../format.js";
import { projectName } from "../frame.js";
import { live } from "../live.js";
import { badge, choice, empty, heading, meta, pager, searchBox } from "../parts.js";
import { messageLink, offsetParam, param } from "../route.js";
import { excerpt } from "../text.js";

const PAGE = 20;
const HALF_TYPED = /^[\p{L}\p{N}]{2,}$/u;
const ROLES = [
  ["", "Anyone"],
  ["user", "You"],
  ["assistant", "The agent"],
  ["tool", "Tool calls"],
];
const KINDS = [
  ["", "Anything"],
  ["commit", "Commits"],
  ["pull_request", "Pull requests"],
  ["plan", "Plans"],
  ["summary", "Summaries"],
];
const PERIODS = [
  ["", "Any time"],
  ["1d", "Past day"],
  ["7d", "Past week"],
  ["30d", "Past month"],
  ["1y", "Past year"],
];

export function searchView() {
  const results = live(load, draw);
  const box = searchBox("q", "Search every conversation", results);
  const agents = live(
    async () => (await call("web.choices", {}, null)).agents,
    (names) => {
      const options = [["", "Any agent"], ...names.map((name) => [name, agentName(name)])];
      return choice("agent", "Agent", options, results);
    },
  );
  const filters = [
    choice("role", "Said by", ROLES, results),
    choice("kind", "Kind", KINDS, results),
    agents,
    choice("since", "Time", PERIODS, results),
  ];
  return [
    heading("Search", "All that you and your agents have said and done."),
    h(".toolbar", box, filters),
    results,
  ];
}

/** The index knows whole words, so one that finds nothing is tried as the start of another. */
async function load() {
  const typed = param("q")?.trim() ?? "";
  if (!typed && !param("kind")) return null;
  const found = await search(typed);
  if (found.results.length || !HALF_TYPED.test(typed)) return found;
  const { word } = await call("web.completion", { start: typed });
  return word ? { ...(await search(word)), completed: word } : found;
}

function search(query) {
  const filters = Object.fromEntries(["role", "kind", "agent", "since"].map((n) => [n, param(n)]));
  return call("search.search", { query, ...filters, limit: PAGE, offset: offsetParam() });
}

function draw(found) {
  if (!found) {
    const help =
      "Type words, an error message or a file's name. Put a phrase in quotes to match it exactly.";
    return empty("search", "What are you looking for?", help);
  }
  const { results, completed, next_offset } = found;
  if (!results.length)
    return empty("search", "Nothing matches", "Try other words, or fewer filters.");
  return [
    completed && h("p.completed", "Showing results for ", h("strong", completed)),
    h(".card.rows", results.map(hit)),
    pager({ offset: offsetParam(), count: results.length, size: PAGE, more: Boolean(next_offset) }),
  ];
}

function matchedWords({ text, highlights }) {
  const characters = [...text];
  const words = highlights.map((span) => characters.slice(...span).join(""));
  return [...new Set(words)].join(" ");
}

const hit = (message) =>
  h(
    "a.row",
    {
      href: messageLink(message.session_id, message.id, matchedWords(message)),
      "data-id": message.id,
    },
    meta(
      h("strong", speaker(message)),
      projectName(message.project),
      message.branch,
      day(message.at),
      message.kind && badge(message.kind.replace("_", " ")),
      message.tool?.failed && badge("failed"),
      message.rewound && badge("rewound"),
    ),
    excerpt(message),
  );
