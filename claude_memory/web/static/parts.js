// Pieces that several views share.

import { h, icon } from "./dom.js";
import { age, capitalised, day, minute, number, plural } from "./format.js";
import { frame } from "./frame.js";
import { currentRoute, link, linkWith, messageLink, param, setParams } from "./route.js";
import { withCode } from "./text.js";

const TYPING_PAUSE_MS = 120;
const SPEAKERS = {
  user: "You",
  agent: "Noted by an agent",
  observed: "Observed",
  import: "Imported",
};

export const heading = (title, lead) => h("header.heading", h("h1", title), h("p", lead));

export const badge = (text, tone = text) => h("span.badge", { "data-tone": tone }, text);

export const notice = (text) => h("p.notice", { role: "alert" }, withCode(text));

export const ago = (at) => h("time", { datetime: at, title: minute(at) }, age(at));

export const meta = (...items) =>
  h(
    ".meta",
    items.filter(Boolean).map((item) => h("span", item)),
  );

export const empty = (name, title, ...help) =>
  h(
    ".empty",
    icon(name),
    h("h2", title),
    help.filter(Boolean).map((line) => h("p", line)),
  );

export const howToStart = () =>
  frame.connected.length ? null : withCode("No agent is connected yet: run `claude-memory init`.");

/** A button that `key` presses too. The second click of a double click may land on another. */
export const button = (label, key, press, kind = "plain") =>
  h(
    `button.${kind}`,
    {
      type: "button",
      onclick: (event) => event.detail < 2 && press(event),
      "data-key": key,
      "aria-keyshortcuts": key,
    },
    label,
    key && h("kbd", { "aria-hidden": "true" }, key),
  );

export const receiptSource = (receipt) =>
  meta(
    receipt.author ? `Shared by ${receipt.author}` : SPEAKERS[receipt.by],
    ago(receipt.at),
    receipt.branch,
    receipt.message_id &&
      h("a", { href: messageLink(receipt.session_id, receipt.message_id) }, "Open conversation"),
  );

/** `before` is the end of the turn that the quote answers. */
export const quoted = (receipt, before) =>
  h(
    ".quote",
    before && h(".before", withCode(before)),
    !receipt.author && h("blockquote", receipt.quote),
    receiptSource(receipt),
  );

export const WEIGHTS = [
  ["3", "Matters in most sessions"],
  ["2", "Matters in one area"],
  ["1", "Seldom matters"],
];

export const authorOf = (fact) => fact.author && badge(`from ${fact.author}`, "quiet");

const marksOf = (fact) => [
  fact.status !== "active" && badge(fact.status),
  fact.status === "active" && fact.conflicts_with && badge("in conflict", "disputed"),
  authorOf(fact),
  fact.private && badge("private", "quiet"),
  fact.outdated && badge("may be outdated", "disputed"),
  fact.weight !== 2 && badge(`weight ${fact.weight}`, fact.weight === 3 ? "active" : "quiet"),
];

export const factRow = (fact) =>
  h(
    "a.row.fact",
    { href: link("facts", fact.id), "data-id": fact.id },
    h(".text", h("span", withCode(fact.text)), marksOf(fact)),
    meta(
      fact.sessions > 1 && plural(fact.sessions, "session"),
      day(fact.receipts[0]?.at ?? fact.valid_from),
    ),
  );

/** Goes back to the view that led here, as it was left, or else to `view`. */
export function backLink(view) {
  const origin = history.state?.origin;
  if (!origin) return h("a.back", { href: link(view) }, `← ${capitalised(view)}`);
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.go(-origin.steps);
  };
  const from = currentRoute(origin.hash);
  const label = from.id ? "Back" : capitalised(from.view);
  return h("a.back", { href: origin.hash || "#/", onclick }, `← ${label}`);
}

/** `total` may be unknown, and then `more` says whether a next page exists. */
export function pager({ offset, count, size, total, more = offset + count < total }) {
  if (!offset && !more) return null;
  const step = (label, to, isOpen) =>
    isOpen
      ? h("a.button", { href: linkWith({ offset: to, message: null, at: null }) }, label)
      : h("span");
  const range = count ? `${number(offset + 1)}–${number(offset + count)}` : "0";
  return h(
    "nav.pager",
    { "aria-label": "Pages" },
    step("← Previous", Math.max(offset - size, 0), offset > 0),
    h("span", range, total !== undefined && ` of ${number(total)}`),
    step("Next →", offset + count, more),
  );
}

/** A text box that keeps the parameter `name` of the address, and refreshes `region`. */
export function searchBox(name, placeholder, region) {
  let timer;
  const oninput = ({ target }) => {
    setParams({ [name]: target.value });
    clearTimeout(timer);
    timer = setTimeout(region.refresh, TYPING_PAUSE_MS);
  };
  const attributes = { type: "search", value: param(name), maxlength: 500, "data-key": "/" };
  const input = h("input", { ...attributes, placeholder, "aria-label": placeholder, oninput });
  return h("label.search-box", icon("search"), input);
}

/** Likewise a menu. `options` are `[value, label]`. */
export function choice(name, label, options, region) {
  const onchange = ({ target }) => {
    setParams({ [name]: target.value });
    region.refresh();
  };
  return h("select", { "aria-label": label, onchange }, optionsOf(options, param(name)));
}

export const optionsOf = (options, chosen) =>
  options.map(([value, label]) => h("option", { value, selected: value === chosen }, label));
