// All that a view shows is in the address, as `#/view/id?name=value`, so it can be bookmarked.
// Each history entry also keeps where it was scrolled to, and the view that led to it.

export function currentRoute(hash = location.hash) {
  const [, view, id, query] = hash.match(/^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/);
  const params = Object.fromEntries(new URLSearchParams(query));
  const home = params.project ? "brief" : "facts";
  return { view: view || home, id: new URLSearchParams(`id=${id}`).get("id"), params };
}

export const param = (name) => currentRoute().params[name];

export const offsetParam = () => Math.max(Number.parseInt(param("offset")) || 0, 0);

/** A link to a view, within the chosen project. */
export function link(view, id = "", params = {}) {
  const all = Object.entries({ project: param("project"), ...params });
  const query = new URLSearchParams(all.filter(([, value]) => (value ?? "") !== "")).toString();
  return `#/${view}${id && "/"}${encodeURIComponent(id)}${query && "?"}${query}`;
}

/** A link to this view with some parameters changed, on its first page unless they name one. */
export function linkWith(changes) {
  const { view, id, params } = currentRoute();
  return link(view, id, { ...params, offset: null, ...changes });
}

/** Changes parameters in place: a filter is no step to go back through. */
export const setParams = (changes) => history.replaceState(history.state, "", linkWith(changes));

export const messageLink = (sessionId, messageId, mark) =>
  link("sessions", sessionId, { message: messageId, mark });

export const keepInEntry = (values) => history.replaceState({ ...history.state, ...values }, "");

let lastEntry = null;

/** Notes in a new entry which other view it was reached from, and how many steps ago. */
export function enterEntry(oldHash) {
  if (!history.state && oldHash !== undefined) {
    const [before, now] = [currentRoute(oldHash), currentRoute()];
    const isSameView = before.view === now.view && before.id === now.id;
    const origin = isSameView ? lastEntry?.origin : { hash: oldHash, steps: 0 };
    keepInEntry({ origin: origin && { ...origin, steps: origin.steps + 1 } });
  }
  lastEntry = history.state;
}
