// What a session did and left open.

import { h } from "./dom.js";
import { number } from "./format.js";
import { withCode } from "./text.js";

export function recapLines(recap) {
  const line = (label, name, draw) =>
    recap[name].length > 0 &&
    h(
      "div",
      h("dt", label),
      h(
        "dd",
        recap[name].map((item) => h("div", draw(item))),
        recap.omitted?.[name] && h(".quiet", `and ${number(recap.omitted[name])} more`),
      ),
    );
  const commit = ({ hash, subject }) => [hash && h("code", hash.slice(0, 7)), " ", subject];
  const pull = ({ url, title }) => [url && h("code", `#${url.split("/").at(-1)}`), " ", title];
  return h(
    "dl.recap",
    line("Commits", "commits", commit),
    line("Pull requests", "pull_requests", pull),
    line("Files", "files_changed", (path) => h("code", path)),
    line("Open", "open", withCode),
  );
}
