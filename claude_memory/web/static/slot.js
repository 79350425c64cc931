// A picture of one matter over time: what held when, and what replaced it.

import { h } from "./dom.js";
import { day } from "./format.js";
import { badge } from "./parts.js";
import { link } from "./route.js";
import { withCode } from "./text.js";

export function slotPicture(facts, currentId) {
  const now = Date.now();
  const start = Math.min(...facts.map((fact) => Date.parse(fact.valid_from)));
  const percent = (at) => (100 * (Math.min(at, now) - start)) / Math.max(now - start, 1);

  const bar = (from, to, tone) => {
    const [left, right] = [Date.parse(from), to ? Date.parse(to) : now].map(percent);
    const style = { left: `min(${left}%, 100% - 8px)`, width: `${right - left}%` };
    return h(".bar", { "data-tone": tone, style });
  };
  const row = (fact) =>
    h(
      "a.period",
      { href: link("facts", fact.id), "aria-current": fact.id === currentId },
      h(".label", h("span", withCode(fact.text)), badge(fact.status)),
      h(
        ".track",
        periodsOf(fact).map((period) => bar(...period)),
      ),
      h(".dates", describe(fact, facts)),
    );
  return h(".card.slot", facts.map(row), h(".axis", h("span", day(start)), h("span", "Now")));
}

/** Each as `[from, to, tone]`. A fact can wait, proposed or disputed, before it holds. */
function periodsOf({ valid_from, valid_to, active_from, status }) {
  if (!active_from) return [[valid_from, valid_to, status === "disputed" ? status : "proposed"]];
  const waited = active_from > valid_from ? [[valid_from, active_from, "proposed"]] : [];
  return [...waited, [active_from, valid_to, status]];
}

function describe(fact, facts) {
  const successor = facts.find((other) => other.id === fact.superseded_by);
  const end = successor ? `, replaced by ${successor.object}` : "";
  if (!fact.active_from)
    return `Said on ${day(fact.valid_from)}, ${fact.valid_to ? "never held" : "waiting for you"}${end}`;
  if (!fact.valid_to) return `Holds since ${day(fact.active_from)}`;
  return `Held from ${day(fact.active_from)} to ${day(fact.valid_to)}${end}`;
}
