// The fold under a step: request, response and raw, sharing one open state.

import { h } from "./dom.js";
import { icon } from "./widgets.js";

const pretty = (data) => JSON.stringify(data, null, 2);

/** What the model was sent and what it wrote. Closed, the request shows its newest message. */
export function traceFold({ system, prompt, reply, wire }) {
  const newest = prompt.split(/^\[user\]\n/m).at(-1);
  return fold({ request: `[system]\n${system}\n\n${prompt}`, response: reply || "(no reply)", raw: pretty(wire) }, newest);
}

/** For a call that the program made by itself, before the model's first turn. */
export function callFold(step) {
  const request = pretty({ tool: step.tool, params: step.params });
  return fold({ request, response: step.observation, raw: pretty(step) }, request);
}

function fold(texts, requestLine) {
  const names = Object.keys(texts);
  const panel = h("pre.fold-panel", { role: "tabpanel" });
  const caret = h("button.quiet.caret", { "aria-label": "Show the whole text", click: () => show(current, !open) }, icon("caret"));
  const tabs = names.map((name, n) => h("button.tab", { role: "tab", click: () => show(n, true), keydown: move }, name));
  const element = h("div.fold", caret, h("div.tabs", { role: "tablist", "aria-label": "The exchange" }, tabs), panel);
  let current, open;

  function show(tab, opened) {
    [current, open] = [tab, opened];
    const text = texts[names[tab]];
    panel.textContent = open ? text : (tab ? text : requestLine).slice(0, 600).replace(/\s+/g, " ");
    panel.setAttribute("aria-label", names[tab]);
    panel.tabIndex = open ? 0 : -1;
    panel.scrollTop = 0;
    element.classList.toggle("open", open);
    caret.setAttribute("aria-expanded", open);
    tabs.forEach((button, n) => {
      button.setAttribute("aria-selected", n === tab);
      button.tabIndex = n === tab ? 0 : -1;
    });
  }

  function move(event) {
    const target = { ArrowRight: current + 1, ArrowLeft: current + names.length - 1, Home: 0, End: names.length - 1 }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    show(target % names.length, true);
    tabs[current].focus();
  }

  show(1, false);
  return element;
}
