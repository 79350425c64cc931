import { call } from "../api.js";
import { conversation } from "../conversation.js";
import { h } from "../dom.js";
import { agentName, plural, projectName } from "../format.js";
import { live } from "../live.js";
import { empty, meta, pager } from "../parts.js";
import { link, linkWith, offsetParam, param } from "../route.js";

const PAGE = 200;

export function sessionView(id) {
  // Once a page is shown it keeps its start, so that new turns join it at the end.
  let start = param("offset") && offsetParam();
  let isFirstDraw = true;
  const load = async () => {
    const around = start === undefined ? param("message") : null;
    const page = await call("web.conversation", {
      session: id,
      around,
      offset: start,
      limit: PAGE,
    });
    start = page.offset;
    return page;
  };
  const showFocus = (region) => {
    if (isFirstDraw) region.querySelector("[aria-current]")?.scrollIntoView({ block: "center" });
    isFirstDraw = false;
  };
  return [h("a.back", { href: link("sessions") }, "← Sessions"), live(load, draw, showFocus)];
}

function draw({ title, messages, offset, total }) {
  if (!total) return empty("sessions", "No such session", "It may have been purged, or aged out.");
  const [first] = messages;
  const pages = () => pager({ offset, count: messages.length, size: PAGE, total });
  const latest = linkWith({ offset: Math.max(total - PAGE / 2, 0), message: null });
  return [
    h(
      "header.heading",
      h("h1", title ?? "Session"),
      meta(
        first && projectName(first.project),
        first && agentName(first.source),
        first?.branch,
        plural(total, "message"),
        offset + messages.length < total && h("a", { href: latest }, "Jump to the latest"),
      ),
    ),
    offset > 0 && pages(),
    h(".card", conversation(messages, { id: param("message") })),
    pages(),
  ];
}
