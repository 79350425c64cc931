// Correcting the memory, and taking corrections back.

import { call } from "./api.js";
import { fill, h } from "./dom.js";
import { refreshAll } from "./live.js";
import { button } from "./parts.js";
import { withCode } from "./text.js";

const TOAST_MS = 10_000;

const undoable = [];
let isBusy = false;
let toastTimer;

/** Runs `corrections.<name>`, and says `done`. Resolves to its result, or to nothing if it failed. */
export const correct = (name, args, done) =>
  oneAtATime(async () => {
    const result = await call(`corrections.${name}`, args);
    undoable.push({ action: result.action, done, address: location.hash });
    await refreshAll();
    toast(done, result.action && button("Undo", "u", undo));
    return result;
  });

export const undo = () =>
  oneAtATime(async () => {
    const last = undoable.at(-1);
    if (!last) return toast("There is nothing to undo.");
    if (!last.action) return toast(`That cannot be undone. ${undoable.pop().done}`);
    await call("corrections.undo", { action: last.action });
    undoable.pop();
    location.hash = last.address;
    await refreshAll();
    toast(`Undone. ${last.done}`, undoable.length > 0 && button("Undo more", "u", undo));
  });

/** A button that makes a correction to a fact. */
export const correction = (label, key, name, fact, verb, kind) =>
  button(label, key, () => correct(name, { id: fact.id }, `${verb}: ${fact.text}`), kind);

/** A button that puts an editor in the place of `shown`, the element with the fact's text. */
export function editButton(fact, shown, onSaved = () => {}) {
  const input = h("input", { value: fact.text, "aria-label": "The fact's text", required: true });
  const close = () => form.replaceWith(shown);
  const onsubmit = async (event) => {
    event.preventDefault();
    const text = input.value.trim();
    if (text === fact.text) return close();
    const result = await correct("edit", { id: fact.id, text }, `Edited: ${text}`);
    if (result) onSaved(result.fact);
  };
  const form = h(
    "form.editor",
    { onsubmit, onkeydown: ({ key }) => key === "Escape" && close() },
    input,
    h("button.primary", "Save"),
    button("Cancel", null, close),
  );
  return button("Edit", "e", () => {
    shown.replaceWith(form);
    input.focus();
    input.setSelectionRange(input.value.length, input.value.length);
  });
}

/** A second click or key press must not land on a card that is about to go. */
async function oneAtATime(work) {
  if (isBusy) return;
  isBusy = true;
  try {
    return await work();
  } catch (error) {
    toast(error.message);
  } finally {
    isBusy = false;
  }
}

function toast(text, action) {
  const element = fill(document.getElementById("toast"), h("span", withCode(text)), action);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(element), TOAST_MS);
}
