// Pieces that several views share.

import { h, icon } from "./dom.js";
import { age, minute, number } from "./format.js";
import { linkWith, messageLink, param } from "./route.js";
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
    help.map((line) => h("p", line)),
  );

/** A button that `key` presses too. */
export const button = (label, key, onclick, kind = "plain") =>
  h(
    `button.${kind}`,
    { type: "button", onclick, "data-key": key, "aria-keyshortcuts": key },
    label,
    key && h("kbd", { "aria-hidden": "true" }, key),
  );

export const receiptSource = (receipt) =>
  meta(
    SPEAKERS[receipt.by],
    ago(receipt.at),
    receipt.branch,
    receipt.message_id &&
      h("a", { href: messageLink(receipt.session_id, receipt.message_id) }, "Open conversation"),
  );

export const quoted = (receipt) =>
  h(".quote", h("blockquote", receipt.quote), receiptSource(receipt));

/** `total` may be unknown, and then `more` says whether a next page exists. */
export function pager({ offset, count, size, total, more = offset + count < total }) {
  if (!offset && !more) return null;
  const step = (label, to, isOpen) =>
    isOpen ? h("a.button", { href: linkWith({ offset: to, message: null }) }, label) : h("span");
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
    history.replaceState(null, "", linkWith({ [name]: target.value }));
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
    history.replaceState(null, "", linkWith({ [name]: target.value }));
    region.refresh();
  };
  return h("select", { "aria-label": label, onchange }, optionsOf(options, param(name)));
}

export const optionsOf = (options, chosen) =>
  options.map(([value, label]) => h("option", { value, selected: value === chosen }, label));
