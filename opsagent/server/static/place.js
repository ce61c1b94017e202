// Keeps the reader's place in the browser's history, so that Back and a reload return to it.

import { byId } from "./dom.js";

const SETTLED_MS = 250;
const view = byId("view");
let [saving, restoring] = [];

export const remember = (fields) => history.replaceState({ ...history.state, ...fields }, "");

/** A view fills in as its data comes, so this waits for it to be long enough, or for the reader to act. */
export function restoreScroll() {
  clearTimeout(saving);
  restoring?.disconnect();
  const wanted = history.state?.scroll ?? 0;
  view.scrollTop = 0;
  restoring = wanted ? new ResizeObserver(() => {
    view.scrollTop = wanted;
    if (view.scrollTop >= wanted - 1) stopRestoring();
  }) : null;
  restoring?.observe(view.firstElementChild);
}

function stopRestoring() {
  restoring?.disconnect();
  restoring = null;
}

function save() {
  clearTimeout(saving);
  if (!restoring) remember({ scroll: view.scrollTop });
}

for (const type of ["wheel", "pointerdown", "keydown"]) addEventListener(type, stopRestoring, { passive: true });
addEventListener("click", save, { capture: true });
view.addEventListener("scroll", () => {
  clearTimeout(saving);
  saving = setTimeout(save, SETTLED_MS);
});
