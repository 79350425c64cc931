// Messages in order, with each run of tool calls folded into a line.

import { h } from "./dom.js";
import { agentName, minute, plural } from "./format.js";
import { badge } from "./parts.js";
import { messageLink } from "./route.js";
import { fromTree, markWords, withCode, withQuote } from "./text.js";

const LONG_MESSAGE = 2000;

export const speaker = ({ role, source }) =>
  ({ user: "You", tool: "Tool" })[role] ?? agentName(source);

/** `focus` is `{ id, quote, words }`: the message to single out, and what to mark in it. */
export function conversation(messages, focus = {}) {
  const runs = [];
  for (const message of messages) {
    if (message.kind === "todo" && message.id !== focus.id) continue; // Each tick is a new copy.
    const run = runs.at(-1);
    if (message.role === "tool" && run?.[0].role === "tool") run.push(message);
    else runs.push([message]);
  }
  const draw = (run) => (run[0].role === "tool" ? toolCalls(run, focus) : turn(run[0], focus));
  return h(".conversation", runs.map(draw));
}

function turn(message, focus) {
  const isFocus = message.id === focus.id;
  const href = messageLink(message.session_id, message.id);
  return h(
    "article.turn",
    { "data-role": message.role, "aria-current": isFocus },
    h(
      "header",
      h("strong", speaker(message)),
      h("a.when", { href }, minute(message.at)),
      (message.kind ?? message.via) && badge((message.kind ?? message.via).replace("_", " ")),
      message.rewound && badge("rewound"),
    ),
    isFocus ? marked(message, focus) : foldedIfLong(message),
  );
}

function body({ text, tree, role }) {
  if (tree) return h(".words.markdown", fromTree(tree));
  return h(".words", role === "tool" ? text : withCode(text));
}

function marked(message, { quote, words }) {
  if (quote) return h(".words", withQuote(message.text, quote));
  return words?.some(Boolean) ? markWords(body(message), words) : body(message);
}

function foldedIfLong(message) {
  if (message.text.length <= LONG_MESSAGE) return body(message);
  const more = h("details", { "data-id": message.id }, h("summary", "Show all"));
  return h(".long", body(message), more);
}

function toolCalls(run, focus) {
  const names = [...new Set(run.map((message) => message.tool?.name))].filter(Boolean);
  const failures = run.filter((message) => message.tool?.failed).length;
  const line = (message) => {
    const isFocus = message.id === focus.id;
    const attributes = { "aria-current": isFocus, "data-failed": message.tool?.failed };
    return h("li", attributes, isFocus ? marked(message, focus) : message.text);
  };
  return h(
    "details.tools",
    { "data-id": run[0].id, open: run.some((message) => message.id === focus.id) },
    h(
      "summary",
      plural(run.length, "tool call"),
      h("span.names", names.join(", ")),
      failures > 0 && badge(`${failures} failed`, "failed"),
    ),
    h("ul", run.map(line)),
  );
}
