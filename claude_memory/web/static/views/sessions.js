import { call } from "../api.js";
import { h } from "../dom.js";
import { agentName, plural, projectName } from "../format.js";
import { live } from "../live.js";
import { ago, empty, heading, meta, pager } from "../parts.js";
import { link, offsetParam } from "../route.js";
import { withCode } from "../text.js";

const PAGE = 25;

export const sessionsView = () => [
  heading("Sessions", "Your conversations, the most recently active first."),
  live(() => call("history.sessions", { limit: PAGE, offset: offsetParam() }), draw),
];

function draw({ sessions, total }) {
  if (!total) {
    const help = "Talk to a coding agent, and the conversation appears here as it goes.";
    const sources = h("a", { href: link("health") }, "See which sources are watched");
    return empty("sessions", "No sessions yet", help, sources);
  }
  return [
    h(".card.rows", sessions.map(row)),
    pager({ offset: offsetParam(), count: sessions.length, size: PAGE, total }),
  ];
}

function row(session) {
  const outcome = session.summary ?? session.last_answer;
  return h(
    "a.row.session",
    { href: link("sessions", session.id), "data-id": session.id },
    h(".title", withCode(session.title ?? session.first_request ?? "Untitled session")),
    outcome && h(".outcome", withCode(outcome)),
    meta(
      projectName(session.project),
      agentName(session.source),
      session.branch,
      plural(session.messages, "message"),
      ago(session.ended_at),
    ),
  );
}
