// The card that ends a run: the answer, what it rests on, and everything that casts doubt on it.

import { get } from "./api.js";
import { h } from "./dom.js";
import { traceFold } from "./fold.js";
import { duration, plural, standing, succeeded } from "./format.js";
import { prose } from "./prose.js";
import { failure, notice, pill, toneOf } from "./widgets.js";

const TITLES = { answered: "Answer", "in doubt": "Answer, in doubt", incomplete: "Incomplete", error: "Failed" };

export function answerCard(run, trace, thought, showStep) {
  const { prompt_tokens: read, completion_tokens: written, seconds } = run.usage;
  const usage = [plural(run.steps.length, "step"), read + written && plural(read + written, "token"), seconds && duration(seconds)];
  return h("section.card.answer", { "data-tone": toneOf(standing(run)) },
    h("header",
      h("h2.label", TITLES[standing(run)]),
      run.kind === "investigate" && run.status === "answered" && pill("inferred by the model"),
      run.verdict && pill(run.verdict),
      h("span.muted", usage.filter(Boolean).join(" · "))),
    h("div.body",
      thought && h("p.thought", thought),
      run.answer && prose(run.answer, run.unverified),
      run.error && notice(run.status === "error" ? "bad" : "warn", run.error),
      run.unverified.length > 0 && notice("bad", h("b", "Unverified: "), `no tool showed ${run.unverified.join(", ")}.`),
      run.warnings.map((warning) => notice("warn", warning)),
      run.status === "answered" && run.steps.some(succeeded) && evidence(run, showStep)),
    trace && traceFold(trace));
}

function evidence(run, showStep) {
  const element = h("div.evidence");
  get(`runs/${run.id}/evidence`).then(({ steps: cited }) => {
    const links = run.steps.map((step, n) =>
      (cited.length ? cited.includes(n) : succeeded(step)) &&
      h("button.chip", { click: () => showStep(n) },
        h("b", `${n + 1}`), h("code", step.tool),
        [step.subject, step.status === "empty" && "no data", step.estimate && "a model's estimate"].filter(Boolean).join(", ")));
    element.append(h("h3.label", "Evidence"), ...links.filter(Boolean));
  }, (error) => element.append(failure(error)));
  return element;
}
