// Regions of the page that follow the memory.

import { fill, h } from "./dom.js";
import { notice } from "./parts.js";

/**
 * An element that shows `draw(await load())`, with a `refresh` method. It is drawn again only if
 * the data differs, and never under someone who is editing or selecting text in it.
 */
export function live(load, draw, afterDraw = () => {}) {
  const region = h(".live", h(".loading", "Loading…"));
  let latest = 0;
  let shown;

  region.refresh = async ({ asked = true } = {}) => {
    const turn = ++latest;
    const result = await load().then(
      (data) => ({ data }),
      (error) => ({ error: error.message }),
    );
    const stamp = JSON.stringify([location.hash, result]);
    if (turn !== latest || stamp === shown || (!asked && isInUse(region))) return;
    shown = stamp;
    keepingPlace(region, () =>
      fill(region, result.error ? notice(result.error) : draw(result.data)),
    );
    if (!result.error) afterDraw(region);
  };
  region.refresh();
  return region;
}

export function refreshAll(options) {
  return Promise.all([...document.querySelectorAll(".live")].map((r) => r.refresh(options)));
}

function isInUse(region) {
  const selection = getSelection();
  const isSelecting = !selection.isCollapsed && region.contains(selection.anchorNode);
  return isSelecting || region.querySelector("form") !== null;
}

/** Keeps folds open and the focus where it was, for elements with a `data-id`. */
function keepingPlace(region, redraw) {
  const open = [...region.querySelectorAll("details[open]")].map((fold) => fold.dataset.id);
  const focused = region.contains(document.activeElement) && document.activeElement.dataset.id;
  redraw();
  for (const element of region.querySelectorAll("[data-id]")) {
    if (open.includes(element.dataset.id)) element.open = true;
    if (focused === element.dataset.id) element.focus({ preventScroll: true });
  }
}
