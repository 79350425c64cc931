import { call } from "./api.js";
import { h, icon } from "./dom.js";
import { capitalised, number, projectName } from "./format.js";
import { live } from "./live.js";
import { optionsOf } from "./parts.js";
import { currentRoute, link, param } from "./route.js";

export const connection = h(".connection");

export function sidebar(views) {
  const projects = live(async () => (await call("web.choices", {}, null)).roots, projectMenu);
  const links = live(countWaiting, (waiting) => navigation(views, waiting));
  const logo = h("img", { src: "/static/logo.svg", alt: "" });
  return [h("a.brand", { href: "#/facts" }, logo, "claude-memory"), projects, links, connection];
}

/** If this fails the view says why, and the links must still work. */
async function countWaiting() {
  const groups = await call("web.waiting", { limit: 0 }).catch(() => ({}));
  return Object.values(groups).reduce((sum, { total }) => sum + total, 0);
}

function projectMenu(known) {
  const chosen = param("project");
  const roots = chosen && !known.includes(chosen) ? [...known, chosen] : known;
  const names = roots.map(projectName);
  const label = (root, index) =>
    names.indexOf(names[index]) === names.lastIndexOf(names[index])
      ? names[index]
      : `${names[index]} (${root})`;
  const options = roots.map((root, index) => [root, label(root, index)]);
  options.sort((one, other) => one[1].localeCompare(other[1]));
  const onchange = ({ target }) => {
    const { view, params } = currentRoute();
    location.hash = link(view, "", {
      ...params,
      project: target.value,
      offset: null,
      message: null,
    });
  };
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
