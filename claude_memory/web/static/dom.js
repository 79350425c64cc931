// Builds elements. A string child is always a text node, so stored text can never become markup.

/** `h("a.title.quiet", { href, onclick }, ...children)`. The attributes are optional. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length) element.className = classes.join(" ");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (isShown(value)) element.setAttribute(name, value);
  }
  return fill(element, rest);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isShown));
  return element;
}

const isShown = (value) => value !== undefined && value !== null && value !== false;

const ICONS = {
  brief: "M6 3h12v18H6zM9.5 8h5M9.5 12h5M9.5 16h3",
  projects: "M3 6h6l2 2h10v11H3z",
  facts: "M9 6h11M9 12h11M9 18h11M4 6h.5M4 12h.5M4 18h.5",
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  search: "M17 10.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0M15.5 15.5L20 20",
  sessions: "M4 5h16v11h-9l-4 4v-4H4z",
  health: "M3 12h4l3-7 4 14 3-7h4",
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  return fill(svg, path);
}
