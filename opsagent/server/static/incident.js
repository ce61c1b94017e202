// An investigation's report, below its likely cause: evidence, what changed, and what to do.

import { h } from "./dom.js";
import { asText, when } from "./format.js";
import { prose } from "./prose.js";
import { findings, object } from "./readings.js";
import { code } from "./runbook.js";
import { command } from "./widgets.js";

const part = (title, items, content) => items?.length > 0 && h("section.card.part", h("h2.label", title), content(items));

const bullets = (lines) => h("ul.bullets", lines.map((line) => h("li", line)));

const timeline = (events) =>
  h("ol.timeline", events.toSorted((a, b) => new Date(a.time) - new Date(b.time)).map((one) =>
    h("li", { "data-role": one.role }, h("time", { datetime: one.time }, one.time && when(one.time)), h("div", object(one), h("p", one.summary)))));

/** A runbook keeps its own headings and numbers, so nothing here is numbered. */
function nextStep({ kind, text, command: typed, under, file, url }) {
  if (kind === "runbook") {
    return h("h3.source", h("a", { href: `#/runbooks/${encodeURIComponent(file)}/` }, text),
      /^https?:\/\//i.test(url) && h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, "Open the alert's link"));
  }
  if (kind === "heading") return h(`h${Math.min(4 + under.length, 6)}`, text);
  if (kind === "code") return code(text, typed);
  return h(kind === "cut" ? "div.cut" : "div", text && prose(text), typed && command(typed));
}

const nextSteps = (steps) => h("div.next", steps.map(nextStep));

const earlier = (runs) =>
  h("div.stack",
    h("p.muted", "From past investigations. None of it is evidence for this one."),
    h("ul.bullets", runs.map(({ id, started, cause, actions }) =>
      h("li", h("a", { href: `#/runs/${id}` }, when(started)), `: ${cause?.summary ?? (cause || "no cause was found")}`,
        actions?.length > 0 && h("p.muted", `Approved then: ${actions.map(asText).join(", ")}`)))));

/** What the picture and the action above have shown is not shown again. */
function besidesTheChain({ chain = [], action, evidence = [], timeline: dated, next_steps: steps = [], ...rest }) {
  const shown = new Set(chain.map(({ summary }) => summary));
  return {
    ...rest,
    evidence: evidence.filter(({ summary }) => !shown.has(summary)),
    timeline: dated?.some(({ summary }) => !shown.has(summary)) ? dated : [],
    next_steps: steps.filter((step) => !(action && !step.kind && (step.command ?? null) === (action.command ?? null))),
  };
}

export const incident = (report) => parts(besidesTheChain(report));

const parts = (report) => [
  h("div.pair",
    part("One incident", report.alerts?.length > 1 ? report.alerts : [], bullets),
    part("Also firing, with no known link", report.other_alerts, bullets)),
  part("Evidence", report.evidence, findings),
  part("Timeline", report.timeline, timeline),
  part("Next steps", report.next_steps, nextSteps),
  part(report.cause ? "Runners-up" : "The best candidates", report.candidates, findings),
  h("div.pair", part("Ruled out", report.ruled_out, bullets), part("Not checked", report.unchecked, bullets)),
  part("Has this happened before?", report.earlier, earlier),
];
