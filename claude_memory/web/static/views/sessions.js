import { call } from "../api.js";
import { h } from "../dom.js";
import { agentName, clock, day } from "../format.js";
import { projectName } from "../frame.js";
import { live } from "../live.js";
import { empty, heading, howToStart, meta, pager } from "../parts.js";
import { recapLines } from "../recap.js";
import { link, offsetParam, param, setParams } from "../route.js";
import { withCode, withoutMarkdown } from "../text.js";

const PAGE = 25;

export function sessionsView() {
  const list = live(load, draw);
  const date = (name, label) => {
    const onchange = ({ target }) => (setParams({ [name]: target.value }), list.refresh());
    return h("label.field", label, h("input", { type: "date", value: param(name), onchange }));
  };
  return [
    heading("Sessions", "Your conversations, the most recently active first."),
    h(".toolbar", date("from", "From"), date("to", "To")),
    list,
  ];
}

function load() {
  const local = (date, time) => new Date(`${date}T${time}`).toJSON();
  const period = { since: local(param("from"), "00:00"), until: local(param("to"), "23:59:59") };
  return call("web.session_page", { ...period, limit: PAGE, offset: offsetParam() });
}

function draw({ sessions, total }) {
  if (!total && (param("from") || param("to"))) return empty("sessions", "None on those days");
  if (!total) {
    const help = "Talk to a coding agent, and the conversation appears here as it goes.";
    const sources = h("a", { href: link("health") }, "See which sources are watched");
    return empty("sessions", "No sessions yet", howToStart() ?? help, sources);
  }
  const days = Map.groupBy(sessions, (session) => day(session.ended_at));
  return [
    [...days].map(([date, own]) => h("section", h("h2", date), h(".card.rows", own.map(row)))),
    pager({ offset: offsetParam(), count: sessions.length, size: PAGE, total }),
  ];
}

function row(session) {
  const hasResults = session.commits.length + session.pull_requests.length > 0;
  return h(
    "a.row.session",
    { href: link("sessions", session.id), "data-id": session.id },
    h(".title", withCode(session.title ?? "Untitled session")),
    meta(
      clock(session.ended_at),
      projectName(session.project),
      agentName(session.source),
      session.branch,
    ),
    !hasResults &&
      session.last_answer &&
      h(".outcome", withCode(withoutMarkdown(session.last_answer))),
    recapLines(session),
  );
}
