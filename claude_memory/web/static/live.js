// Regions of the page that follow the memory.

import { setLagging } from "./connection.js";
import { fill, h } from "./dom.js";
import { notice } from "./parts.js";

const RETRY_MS = 1000;
const SLOW_MS = 2000;
const MINUTE_MS = 60_000;

/**
 * An element that shows `draw(await load())`, with a `refresh` method. A refresh waits while the
 * reader is typing in the region and, unless they `asked` for it, while they are selecting text.
 */
export function live(load, draw, afterDraw = () => {}) {
  const region = h(".live", h(".loading", "Loading…"));
  let turns = 0;
  let isAsked = false;
  let latest, shown, retry;

  async function update(turn) {
    const slow = setTimeout(() => setLagging(region, "Updating…"), SLOW_MS);
    const result = await load().then(
      (data) => ({ data }),
      (error) => ({ error: error.message }),
    );
    clearTimeout(slow);
    if (turn !== turns) return latest;
    // The minute is part of it, so that ages such as "just now" move on.
    const stamp = JSON.stringify([location.hash, result, Math.floor(Date.now() / MINUTE_MS)]);
    const mustWait = stamp !== shown && (isTypingIn(region) || (!isAsked && isSelecting(region)));
    setLagging(region, mustWait && "Paused while you edit");
    if (mustWait) {
      retry = setTimeout(() => region.isConnected && region.refresh({ asked: false }), RETRY_MS);
      return;
    }
    isAsked = false;
    if (stamp === shown) return;
    shown = stamp;
    keepingPlace(region, () =>
      fill(region, result.error ? notice(result.error) : draw(result.data)),
    );
    if (!result.error) afterDraw(region);
  }

  region.refresh = ({ asked = true, redraw = false } = {}) => {
    if (redraw) shown = null;
    clearTimeout(retry);
    isAsked ||= asked;
    return (latest = update(++turns));
  };
  region.ready = region.refresh();
  return region;
}

export function refreshAll(options) {
  return Promise.all([...document.querySelectorAll(".live")].map((r) => r.refresh(options)));
}

const isTypingIn = (region) => region.querySelector("form:focus-within") !== null;

const isSelecting = (region) =>
  !getSelection().isCollapsed && region.contains(getSelection().anchorNode);

/** Keeps folds as they were and the focus where it was, for elements with a `data-id`. */
function keepingPlace(region, redraw) {
  const all = (selector) => [...region.querySelectorAll(selector)];
  const wasOpen = new Map(all("details").map((fold) => [fold.dataset.id, fold.open]));
  const focused = all("[data-id]:focus-within").at(-1)?.dataset.id;
  redraw();
  for (const fold of all("details")) fold.open = wasOpen.get(fold.dataset.id) ?? fold.open;
  const holder = all("[data-id]").find((element) => element.dataset.id === focused);
  (holder?.querySelector(":scope > summary") ?? holder)?.focus({ preventScroll: true });
}
