// Stored text, with code set apart or matches marked.

import { h } from "./dom.js";

const AROUND_QUOTE = 600;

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
export function markWords(element, words) {
  const pattern = new RegExp(`(${words.filter(Boolean).map(literally).join("|")})`, "i");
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

/** `spans` are `[start, end]` in code points, in order, as the service counts them. */
export function withMarks(text, spans) {
  const characters = [...text];
  const slice = (start, end) => characters.slice(start, end).join("");
  const pieces = spans.map(([start, end], index) => [
    slice(spans[index - 1]?.[1] ?? 0, start),
    h("mark", slice(start, end)),
  ]);
  return [pieces, slice(spans.at(-1)?.[1] ?? 0)];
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
