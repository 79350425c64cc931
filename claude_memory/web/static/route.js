// All that a view shows is in the address, as `#/view/id?name=value`, so it can be bookmarked.

export function currentRoute() {
  const [, view, id, query] = location.hash.match(/^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/);
  const params = Object.fromEntries(new URLSearchParams(query));
  return { view: view || "facts", id: new URLSearchParams(`id=${id}`).get("id"), params };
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

export const messageLink = (sessionId, messageId) =>
  link("sessions", sessionId, { message: messageId });
