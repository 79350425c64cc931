import { call } from "./api.js";
import { connection } from "./connection.js";
import { h, icon } from "./dom.js";
import { capitalised, number, plural } from "./format.js";
import { loadFrame } from "./frame.js";
import { live } from "./live.js";
import { optionsOf } from "./parts.js";
import { currentRoute, link, param } from "./route.js";

export function sidebar(views) {
  const projects = live(loadFrame, projectMenu);
  const links = live(countWaiting, (waiting) => navigation(views, waiting));
  const logo = h("img", { src: "/static/logo.svg", alt: "" });
  return [h("a.brand", { href: "#/facts" }, logo, "claude-memory"), projects, links, connection];
}

/** If this fails the view says why, and the links must still work. */
async function countWaiting() {
  const groups = await call("web.waiting", { limit: 0 }).catch(() => ({}));
  return Object.values(groups).reduce((sum, { total }) => sum + (total ?? 0), 0);
}

function projectMenu({ projects }) {
  const chosen = param("project");
  const options = projects.map(({ root, label, facts, sessions }) => [
    root,
    `${label} · ${plural(facts, "fact")}, ${plural(sessions, "session")}`,
  ]);
  if (chosen && !projects.some(({ root }) => root === chosen)) options.push([chosen, chosen]);

  function onchange({ target }) {
    const { view, params } = currentRoute();
    const opensBrief = target.value && (view === "projects" || !location.hash.slice(2));
    const placeless = { ...params, offset: null, message: null, mark: null, at: null };
    target.blur(); // Or the next key would pick another project.
    location.hash = link(opensBrief ? "brief" : view, "", { ...placeless, project: target.value });
  }
  return h(
    "select.projects",
    { "aria-label": "Project", "data-id": "projects", onchange },
    optionsOf([["", "All projects"], ...options], chosen),
  );
}

function navigation(views, waiting) {
  const item = (view) =>
    h(
      "a",
      { href: link(view), "data-id": view, "aria-current": view === currentRoute().view && "page" },
      icon(view),
      capitalised(view),
      view === "inbox" && waiting > 0 && h("span.count", number(waiting)),
    );
  return h("nav", { "aria-label": "Views" }, views.map(item));
}
