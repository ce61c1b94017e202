// The question box, its stop button and its keys.

import { byId } from "./dom.js";

const [form, box, send, stop] = ["composer", "question", "send", "stop"].map(byId);
const DRAFT = "opsagent.question";
let thread = null;

function fit() {
  sessionStorage.setItem(DRAFT, box.value);
  box.style.height = "auto";
  if (box.value) box.style.height = `${box.scrollHeight}px`;
}

export function suggest(question) {
  box.value = question;
  fit();
  box.focus();
}

/** Puts `question` in the box, unless something other than `inPlaceOf` has been typed there. */
export function keep(question = "", inPlaceOf = "") {
  if (box.value.trim() !== inPlaceOf) return;
  box.value = question;
  fit();
}

/** `shown` is the thread on the page, or null where a question would start a new one. */
export function composeFor(shown) {
  thread = shown;
  const stoppable = Boolean(thread?.stoppable);
  // Not to a half-typed question, which a second Enter meant for Stop would send.
  if (!stoppable && document.activeElement === stop) (box.value ? byId("view") : box).focus();
  [send.hidden, stop.hidden, send.disabled] = [stoppable, !stoppable, Boolean(thread?.busy)];
  box.placeholder = thread?.id ? "Ask a follow-up" : "Ask a question";
}

export function onQuestion(ask) {
  keep(sessionStorage.getItem(DRAFT) ?? "");
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const question = box.value.trim();
    if (!question || thread?.busy) return;
    suggest("");
    ask(question);
  });
}

box.addEventListener("input", fit);
box.addEventListener("keydown", (event) => {
  // In an input method, as for Chinese, Enter picks a word.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  if (!event.repeat) form.requestSubmit();
});
stop.addEventListener("click", () => thread.stop());
byId("skip").addEventListener("click", () => box.focus());
document.addEventListener("keydown", (event) => {
  if (event.isComposing || byId("sign-in").open) return;
  if (event.key === "Escape") thread?.stop();
  if (event.key === "/" && !event.target.matches("input, textarea") && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    box.focus();
  }
});
