// The card that ends a run: the answer, what it rests on, and everything that casts doubt on it.

import { get } from "./api.js";
import { h } from "./dom.js";
import { traceFold } from "./fold.js";
import { duration, plural, standing, succeeded } from "./format.js";
import { prose } from "./prose.js";
import { finding } from "./readings.js";
import { trouble } from "./trouble.js";
import { failure, notice, pill, toneOf } from "./widgets.js";

const UNCITED_STEPS = 6;
const TITLES = { answered: "Answer", "in doubt": "Answer, in doubt", incomplete: "Incomplete", error: "Failed" };

/** `showStep(index, reading)` goes to a step, or to one of its readings. */
export function answerCard(run, { trace, thought, killed, showStep, actions }) {
  const { prompt_tokens: read, completion_tokens: written, seconds } = run.usage;
  const usage = [plural(run.steps.length, "step"), read + written && plural(read + written, "token"), seconds && duration(seconds)];
  const [answered, cause] = [run.status === "answered", run.report?.cause];
  const text = run.answer && prose(run.answer, run.unverified);
  const isDraft = run.answer && !answered && run.error && run.unverified.length > 0;
  return h("section.card.answer", { "data-tone": cause && answered ? "info" : toneOf(standing(run)) },
    h("header",
      h("h2.label", cause ? "Likely cause" : TITLES[standing(run)]),
      cause && standing(run) !== "answered" && pill(standing(run)),
      !cause && run.kind === "investigate" && answered && read > 0 && pill("inferred by the model"),
      run.verdict && pill(run.verdict),
      h("span.muted", usage.filter(Boolean).join(" · "))),
    h("div.body",
      cause && finding(cause),
      trouble(run, trace, killed),
      thought && !isDraft && h("p.thought", thought),
      isDraft ? draft(text) : run.answer !== cause?.summary && text,
      run.unverified.length > 0 && notice("bad", h("b", "Unverified: "), `no tool showed ${run.unverified.join(", ")}.`),
      run.warnings.map((warning) => notice("warn", warning)),
      answered && run.steps.some(succeeded) && evidence(run, text, showStep),
      actions),
    trace && traceFold(trace));
}

export const draft = (text) => h("div.draft", h("h3.label", "Draft, not accepted"), text);

function evidence(run, text, showStep) {
  const element = h("div.evidence");
  get(`runs/${run.id}/evidence`).then(({ steps: cited, figures = [] }) => {
    const links = figures.map((figure) => ({ ...figure, click: () => showStep(figure.step, figure.reading) }));
    if (links.length) text.replaceWith(prose(run.answer, run.unverified, links));
    // A report lists its evidence, and a long list that cites nothing would only repeat the steps.
    if (run.report?.cause || (!cited.length && run.steps.length > UNCITED_STEPS)) return element.remove();
    const chips = run.steps.map((step, n) =>
      (cited.length ? cited.includes(n) : succeeded(step)) &&
      h("button.chip", { click: () => showStep(n) },
        h("b", `${n + 1}`), h("code", step.tool),
        [step.subject, step.status === "empty" && "no data", step.estimate && "a model's estimate"].filter(Boolean).join(", ")));
    element.append(h("h3.label", "Rests on"), ...chips.filter(Boolean));
  }, (error) => element.append(failure(error)));
  return element;
}
