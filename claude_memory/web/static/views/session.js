import { call } from "../api.js";
import { conversation } from "../conversation.js";
import { h } from "../dom.js";
import { agentName, minute, plural } from "../format.js";
import { projectName } from "../frame.js";
import { live } from "../live.js";
import { backLink, empty, meta, notice, pager } from "../parts.js";
import { recapLines } from "../recap.js";
import { linkWith, offsetParam, param } from "../route.js";

const PAGE = 200;
const FOLLOWED = 500;
const NEAR_END_PX = 160;

export function sessionView(id) {
  // A page keeps its start. If it reaches the end, it also takes in every turn that follows.
  let start = param("offset") && offsetParam();
  let follows = param("at") === "end";
  let isFirstDraw = true;
  let wasAtEnd = false;

  async function load() {
    const page = await call("web.conversation", {
      session: id,
      around: start === undefined ? param("message") : null,
      offset: start,
      limit: follows && start !== undefined ? FOLLOWED : PAGE,
      to_end: follows,
    });
    start = page.offset;
    follows = page.offset + page.messages.length >= page.total;
    const recap = page.total > 0 && (await call("history.recap", { session: id })).sessions[0];
    wasAtEnd = scrollY > 0 && scrollY + innerHeight > document.body.scrollHeight - NEAR_END_PX;
    return { ...page, recap };
  }
  function showPlace(region) {
    const focus =
      region.querySelector("[aria-current] mark") ?? region.querySelector("[aria-current]");
    if (isFirstDraw ? param("at") === "end" : wasAtEnd && follows)
      scrollTo(0, document.body.scrollHeight);
    else if (isFirstDraw) focus?.scrollIntoView({ block: "center" });
    isFirstDraw = false;
  }
  return [backLink("sessions"), live(load, draw, showPlace)];
}

function draw({ title, messages, offset, total, recap }) {
  if (!total) return empty("sessions", "No such session", "It may have been purged, or aged out.");
  document.title = `${title ?? "Session"} · claude-memory`;
  const pages = () => pager({ offset, count: messages.length, size: PAGE, total });
  const wanted = param("message");
  const latest = linkWith({ at: "end", message: null, mark: null });
  return [
    h(
      "header.heading",
      h("h1", title ?? "Session"),
      meta(
        minute(recap.started_at),
        projectName(recap.project),
        agentName(recap.source),
        recap.branch,
        plural(total, "message"),
        param("at") !== "end" && h("a", { href: latest }, "Jump to the latest"),
      ),
      recapLines(recap),
    ),
    wanted &&
      !messages.some((message) => message.id === wanted) &&
      notice("That message is gone: it was purged, or aged out."),
    offset > 0 && pages(),
    h(".card", conversation(messages, { id: wanted, words: param("mark")?.split(" ") })),
    pages(),
  ];
}
