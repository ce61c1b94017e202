// The small pieces that every view shares: icons, status pills, notices, and loading and empty states.

import { h, svg } from "./dom.js";
import { asLines } from "./format.js";

const ICONS = {
  plus: "M8 3v10M3 8h10",
  bell: "M4 11V7a4 4 0 0 1 8 0v4l1 1H3zM6.8 14h2.4",
  check: "M3 8.5l3.2 3.2L13 4.8",
  tools: "M3 4.5L6.5 8 3 11.5M8.5 12H13",
  clock: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 5v3.2l2 1.3",
  caret: "M6 3.5L10.5 8 6 12.5",
  link: "M6.5 9.5l3-3M7.5 4.5l1-1a2.8 2.8 0 0 1 4 4l-1 1M8.5 11.5l-1 1a2.8 2.8 0 0 1-4-4l1-1",
  warn: "M8 2.2l6.2 11H1.8zM8 6.5v3M8 11.4v.1",
  brief: "M4 2.5h8v11H4zM6.2 5.5h3.6M6.2 8h3.6M6.2 10.5h2",
  system: "M2 6h4v4H2zM10 2h4v4h-4zM10 10h4v4h-4zM6 8h2M10 4H8v8h2",
  leave: "M6.5 2.5H3v11h3.5M10.5 5l3 3-3 3M13.5 8H6.5",
  theme: "M13.5 9.5A5.8 5.8 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7",
};

const TONES = {
  good: ["ok", "answered"],
  warn: ["empty", "denied", "incomplete", "warning", "in doubt", "unknown"],
  bad: ["invalid", "timeout", "error", "critical"],
  busy: ["running", "queued"],
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": true }, svg("path", { d: ICONS[name] }));

export const toneOf = (status) => Object.keys(TONES).find((tone) => TONES[tone].includes(status)) ?? "plain";

export const pill = (text, tone = toneOf(text)) => h(`span.pill.${tone}`, text);

export const notice = (tone, ...content) => h(`div.notice.${tone}`, icon("warn"), h("div", ...content));

export const failure = (error, retry) =>
  h("div.notice.bad", { role: "alert" }, icon("warn"), h("div", error.message),
    retry && h("button", { click: retry }, "Try again"));

/** Whether the text is on the clipboard now. Over plain HTTP there is only the old way to put it there. */
export async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text).then(() => true, () => false);
  const put = (event) => (event.preventDefault(), event.clipboardData.setData("text/plain", text));
  document.addEventListener("copy", put, { once: true });
  return document.execCommand("copy");
}

/** What is copied is what is shown, so no hidden character can reach a terminal. */
export function command(text) {
  const shown = text.split("\t").map(asLines).join("\t");
  async function click() {
    button.textContent = (await copy(shown)) ? "Copied" : "Not copied";
    setTimeout(() => (button.textContent = "Copy"), 2000);
  }
  const button = h("button", { click, "aria-live": "polite" }, "Copy");
  return h("div.command", h("pre", shown), button);
}

export const empty = (title, ...hint) => h("div.empty", h("strong", title), h("p.muted", ...hint));

export const skeleton = () => h("div.skeleton", { role: "status", "aria-label": "Loading" }, h("i"), h("i"), h("i"));
