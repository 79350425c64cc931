// Stored text, with code set apart or matches marked.

import { h } from "./dom.js";

const AROUND_QUOTE = 600;
// An excerpt can start or end inside any of these, so none has to have its other half.
const MARKDOWN = new RegExp(
  [
    /`{3,}\w*/, // a fence
    /(`[^`\n]+`)/, // code, which stays as it is
    /\[([^[\]]+)\]\([^()\s]+\)/, // a link, whose words stay
    /(?<![\w/*])\*\*(?=[^\s/*])|(?<=[^\s/*])\*\*(?![\w/*])/, // bold
    /(?<!\S)#{1,6} /, // a heading
    /(?<!\S)[|:-]*-{3}[|:-]*(?!\S)/, // a rule, also a table's
  ]
    .map((mark) => mark.source)
    .join("|"),
  "g",
);
const EDGE = "\0"; // Stored text never holds it.

/** Without Markdown's marks, apart from the backticks that `withCode` reads. */
export const withoutMarkdown = (text) => text.replace(MARKDOWN, "$1$2");

export function withCode(text) {
  return text
    .split(/^ *```.*\n([\s\S]*?)\n *```$\n?/m)
    .map((block, index) =>
      index % 2
        ? h("pre", block)
        : block.split(/`([^`\n]+)`/).map((piece, inner) => (inner % 2 ? h("code", piece) : piece)),
    );
}

/** Builds the nodes of parsed Markdown: each is text, or `[tag, attributes, children]`. */
export const fromTree = (nodes) =>
  nodes.map((node) => {
    if (typeof node === "string") return node;
    const [tag, attributes, children] = node;
    const safety = tag === "a" ? { target: "_blank", rel: "noopener noreferrer" } : {};
    const element = h(tag, { ...attributes, ...safety }, fromTree(children));
    return tag === "table" ? h(".table", element) : element;
  });

/** Marks these words wherever they stand in an element's text. */
export const markWords = (element, words) =>
  markMatches(element, new RegExp(`(${words.filter(Boolean).map(literally).join("|")})`, "i"));

/** Puts the pattern's one group, marked, in the place of each match. */
function markMatches(element, pattern) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode);
  for (const text of texts)
    text.replaceWith(
      ...text.data.split(pattern).map((part, n) => (n % 2 ? h("mark", part) : part)),
    );
  return element;
}

const literally = (word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** A search hit's text. Its `highlights` are `[start, end]` in code points, and become marks. */
export function excerpt({ text, highlights, role }) {
  const characters = [...text];
  for (const [start, end] of highlights) {
    characters[start] = EDGE + characters[start];
    characters[end - 1] += EDGE;
  }
  const edged = characters.join("");
  const shown = role === "tool" ? edged : withCode(withoutMarkdown(edged));
  const element = h(".excerpt", { "data-role": role }, shown);
  return markMatches(element, new RegExp(`${EDGE}([^${EDGE}]*)${EDGE}?`));
}

/** Marks the quote, whatever its case and spacing, and cuts the text that is far from it. */
export function withQuote(text, quote) {
  const words = quote.trim().split(/\s+/);
  const pattern = words.map(literally).join("\\s+");
  const found = new RegExp(pattern, "i").exec(text);
  if (!found) return text;
  const [before, after] = [text.slice(0, found.index), text.slice(found.index + found[0].length)];
  return [
    before.length > AROUND_QUOTE ? `…${before.slice(-AROUND_QUOTE)}` : before,
    h("mark", found[0]),
    after.length > AROUND_QUOTE ? `${after.slice(0, AROUND_QUOTE)}…` : after,
  ];
}
