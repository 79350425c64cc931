// Correcting the memory, and taking corrections back. Changes are sent one at a time, in order.

import { call } from "./api.js";
import { fill, h } from "./dom.js";
import { refreshAll } from "./live.js";
import { button } from "./parts.js";
import { withCode } from "./text.js";

const TOAST_MS = 10_000;

const undoable = [];
let queue = Promise.resolve();
let toastTimer;

/** The ids of the cards whose change is on its way. They are not shown meanwhile. */
export const decided = new Set();

/** Runs `work`, which resolves to the function that undoes it, and says `done`. */
export function change(done, work, cards = []) {
  const address = location.hash;
  for (const card of cards) {
    decided.add(card.dataset.id);
    card.dispatchEvent(new Event("decided", { bubbles: true }));
  }
  return inTurn(async () => {
    try {
      undoable.push({ takeBack: await work(), done, address });
    } finally {
      for (const card of cards) decided.delete(card.dataset.id);
      await refreshAll({ redraw: true });
    }
    toast(done, button("Undo", "u", undo));
  });
}

/** Runs `corrections.<name>`. Resolves to the function that undoes it, with its `result`. */
export async function correct(name, args, project) {
  const result = await call(`corrections.${name}`, args, project);
  async function takeBack() {
    for (const { action, undid } of result.results ?? [result]) {
      if (action) await call("corrections.undo", { action });
      if (undid) await call("corrections.redo", { actions: undid });
    }
  }
  return Object.assign(takeBack, { result });
}

export const undo = () =>
  inTurn(async () => {
    const last = undoable.at(-1);
    if (!last) return toast("There is nothing to undo.");
    await last.takeBack();
    undoable.pop();
    location.hash = last.address;
    await refreshAll();
    toast(`Undone. ${last.done}`, undoable.length > 0 && button("Undo more", "u", undo));
  });

/** The one way to act on a fact or a card: a button, which its key presses too. */
export const action = (label, key, done, work, kind) =>
  button(label, key, ({ target }) => change(done, work, cardsAround(target)), kind);

export const correction = (label, key, name, fact, verb, kind) =>
  action(label, key, `${verb}: ${fact.text}`, () => correct(name, { id: fact.id }), kind);

const cardsAround = (element) => [element.closest(".case")].filter(Boolean);

/**
 * `[shown, button]`: the fact's text, and the button that puts an editor in its place. What is
 * typed is kept as a draft until it is saved or cancelled, and a draft reopens its editor.
 */
export function editable(fact, text, onSaved = () => {}) {
  const draftKey = `draft ${fact.id}`;
  const draft = sessionStorage.getItem(draftKey);
  const oninput = () => sessionStorage.setItem(draftKey, input.value);
  const attributes = { "aria-label": "The fact's text", required: true, oninput };
  const input = h("input", { value: draft ?? fact.text, ...attributes });
  const close = () => form.replaceWith(text);
  const cancel = () => (sessionStorage.removeItem(draftKey), close());

  function onsubmit(event) {
    event.preventDefault();
    const wording = input.value.trim();
    if (wording === fact.text) return cancel();
    const cards = cardsAround(form);
    close();
    const save = async () => {
      const takeBack = await correct("edit", { id: fact.id, text: wording });
      sessionStorage.removeItem(draftKey);
      onSaved(takeBack.result.fact);
      return takeBack;
    };
    change(`Edited: ${wording}`, save, cards);
  }
  const form = h(
    "form.editor",
    { onsubmit, onkeydown: ({ key }) => key === "Escape" && cancel() },
    input,
    h("button.primary", "Save"),
    button("Cancel", null, cancel),
  );
  function open() {
    if (text.isConnected) text.replaceWith(form);
    input.focus();
    input.setSelectionRange(input.value.length, input.value.length);
  }
  return [draft === null ? text : form, button("Edit", "e", open)];
}

function inTurn(work) {
  return (queue = queue.then(work).catch((error) => toast(error.message)));
}

function toast(text, control) {
  const element = fill(document.getElementById("toast"), h("span", withCode(text)), control);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(element), TOAST_MS);
}
