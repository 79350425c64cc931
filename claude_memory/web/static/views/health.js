import { call } from "../api.js";
import { h } from "../dom.js";
import { agentName, day, number, plural, size } from "../format.js";
import { live } from "../live.js";
import { ago, badge, heading, meta, notice } from "../parts.js";
import { withCode } from "../text.js";

const DAYS = 30;

export const healthView = () => [
  heading("Health", "What is being read, and what it costs."),
  live(() => call("status.status"), status),
  live(() => call("web.activity", { since: midnight(0).toISOString() }), activity),
  live(() => call("web.recent_problems"), recentProblems),
];

const section = (title, ...content) => h("section", h("h2", title), content);

/** The start of one of the days that the chart shows. */
function midnight(index) {
  const today = new Date();
  return new Date(today.getFullYear(), today.getMonth(), today.getDate() - (DAYS - 1) + index);
}

function status(state) {
  const isThere = (source) => source.found || !source.healthy;
  const found = state.sources.filter(isThere);
  const absent = state.sources.filter((one) => !isThere(one)).map(({ name }) => agentName(name));
  return [
    state.paused && notice("Capture is paused. `claude-memory resume` starts it again."),
    state.problems.map(notice),
    h(
      ".figures",
      figure("Messages", number(state.messages), `${size(state.database_bytes)} on disk`),
      figure("Facts", number(state.facts), `and ${number(state.proposed)} proposed`),
      figure(
        "Lag",
        size(state.lag_bytes),
        state.lag_bytes ? "still to be read" : "of what was found",
      ),
      state.model && spend(state.model),
    ),
    state.sync && section("Devices", h(".card.rows", state.sync.devices.map(device))),
    state.team && section("Team", h(".card.rows", state.team.projects.map(teamProject))),
    section(
      "Sources",
      h(
        ".card.rows",
        found.map(source),
        absent.length > 0 &&
          h(".row", meta(`Not on this machine: ${[...new Set(absent)].join(", ")}`)),
      ),
    ),
  ];
}

const figure = (label, value, note) =>
  h(".card", h("span", label), h("strong", value), h("span", note));

const spend = ({ backend, tokens_today, daily_tokens }) =>
  figure(
    "Model tokens today",
    number(tokens_today),
    backend === "off" ? "no model is in use" : `of ${number(daily_tokens)}, on ${backend}`,
  );

const source = (source) =>
  h(
    ".row.fact",
    h(
      "",
      h(".title", agentName(source.name)),
      meta(
        h("code", source.root),
        plural(source.sessions, "session"),
        source.skipped_lines > 0 && `${plural(source.skipped_lines, "line")} skipped`,
        source.last_capture && ["read ", ago(source.last_capture)],
      ),
    ),
    standing(source),
  );

const device = ({ name, this_device, last_sent, lag }) =>
  h(
    ".row.fact",
    h(
      "",
      h(".title", name),
      meta(this_device && "this one", last_sent && ["sent ", ago(last_sent)]),
    ),
    lag ? badge(`${number(lag)} behind`, "disputed") : badge("up to date", "active"),
  );

const teamProject = ({ origin, here, shared, received }) =>
  h(
    ".row.fact",
    h(".title", origin),
    meta(
      `${number(shared)} shared by you`,
      `${number(received)} by others`,
      !here && "not in use on this machine",
    ),
  );

function standing({ healthy, lag_bytes }) {
  if (!healthy) return badge("has a problem", "failed");
  return lag_bytes ? badge(`${size(lag_bytes)} behind`, "disputed") : badge("up to date", "active");
}

function activity({ messages }) {
  const most = Math.max(...messages, 1);
  const total = plural(
    messages.reduce((sum, count) => sum + count),
    "message",
  );
  const column = (count, index) =>
    h(
      ".day",
      { title: `${day(midnight(index))}: ${plural(count, "message")}` },
      count > 0 && h("", { style: { height: `max(${(100 * count) / most}%, 2px)` } }),
    );
  const label = `${total} in ${DAYS} days`;
  return section(
    "Activity",
    h(
      ".card",
      h(".chart", { role: "img", "aria-label": label }, messages.map(column)),
      h(".axis", h("span", day(midnight(0))), h("span", label), h("span", "Today")),
    ),
  );
}

function recentProblems({ problems }) {
  const rows = problems.map(({ text, at }) => h(".row.fact", h("", withCode(text)), meta(ago(at))));
  const none = h(".row", meta("The log shows none."));
  return section("Recent problems", h(".card.rows", rows.length ? rows : none));
}
