// Stored text, with code set apart or matches marked.

import { h } from "./dom.js";

const AROUND_QUOTE = 600;

export function withCode(text) {
  return text
    .split(/^```.*\n([\s\S]*?)\n```$\n?/m)
    .map((block, index) =>
      index % 2
        ? h("pre", block)
        : block.split(/`([^`\n]+)`/).map((piece, inner) => (inner % 2 ? h("code", piece) : piece)),
    );
}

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
  const pattern = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("\\s+");
  const found = new RegExp(pattern, "i").exec(text);
  if (!found) return text;
  const [before, after] = [text.slice(0, found.index), text.slice(found.index + found[0].length)];
  return [
    before.length > AROUND_QUOTE ? `…${before.slice(-AROUND_QUOTE)}` : before,
    h("mark", found[0]),
    after.length > AROUND_QUOTE ? `${after.slice(0, AROUND_QUOTE)}…` : after,
  ];
}
