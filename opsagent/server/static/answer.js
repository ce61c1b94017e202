// The card that ends a run: the answer, what it rests on, and everything that casts doubt on it.

import { get } from "./api.js";
import { h } from "./dom.js";
import { traceFold } from "./fold.js";
import { duration, plural, standing, succeeded, tokens } from "./format.js";
import { prose } from "./prose.js";
import { finding } from "./readings.js";
import { trouble } from "./trouble.js";
import { command, failure, notice, pill, toneOf } from "./widgets.js";

const UNCITED_STEPS = 6;
const TITLES = { answered: "Answer", "in doubt": "Answer, in doubt", incomplete: "Incomplete", error: "Failed" };

/** `showStep(index, reading, run)` goes to a step, or to one of its readings, also of an earlier run. */
export function answerCard(run, { trace, thought, killed, showStep, actions }) {
  const { prompt_tokens: read, seconds } = run.usage;
  const usage = [plural(run.steps.length, "step"), tokens(run.usage), seconds && duration(seconds)];
  const [answered, cause] = [run.status === "answered", run.report?.cause];
  const { confidence, action, chain } = run.report ?? {};
  // With no model, the answer is the report in words, and the picture says the same.
  const isRepeat = run.answer === cause?.summary || (cause && chain && !read);
  const text = run.answer && prose(run.answer, run.unverified);
  const isDraft = run.answer && !answered && run.error && run.unverified.length > 0;
  return h("section.card.answer", { "data-tone": cause && answered ? "info" : toneOf(standing(run)) },
    h("header",
      h("h2.label", cause ? (confidence === "high" ? "Cause" : "Likely cause") : chain && answered && !read ? "No cause was found" : TITLES[standing(run)]),
      cause && confidence && pill(`${confidence} confidence`, confidence === "high" ? "info" : "warn"),
      cause && standing(run) !== "answered" && pill(standing(run)),
      !cause && run.kind === "investigate" && answered && read > 0 && pill("inferred by the model"),
      run.verdict && pill(run.verdict),
      h("span.muted", usage.filter(Boolean).join(" · "))),
    h("div.body",
      cause && finding(unrepeated(cause, run.report)),
      action && h("div.action", h("h3.label", "What to do"), h("p", action.text), action.command && command(action.command)),
      trouble(run, killed),
      thought && !isDraft && h("p.thought", thought),
      isDraft ? draft(text) : !isRepeat && text,
      run.unverified.length > 0 && notice("bad", h("b", "Unverified: "), `no tool showed ${run.unverified.join(", ")}.`),
      run.warnings.map((warning) => notice("warn", warning)),
      answered && !isRepeat && (run.steps.some(succeeded) || run.follows) && evidence(run, text, showStep),
      actions),
    trace && traceFold(trace));
}

/** Without what the action and the chain below say too. */
const unrepeated = (cause, { action, chain = [] }) => ({
  ...cause,
  confirm: cause.confirm === action?.command ? "" : cause.confirm,
  evidence: cause.evidence.filter((line) => !chain.some(({ summary }) => summary === line)),
});

export const draft = (text, title = "Draft, not accepted") => h("div.draft", h("h3.label", title), text);

function evidence(run, text, showStep) {
  const element = h("div.evidence");
  get(`runs/${run.id}/evidence`).then(({ steps: cited, figures, earlier = [] }) => {
    const links = [...figures, ...earlier].map((figure) => ({ ...figure, click: () => showStep(figure.step, figure.reading, figure.run) }));
    if (links.length) text.replaceWith(prose(run.answer, run.unverified, links));
    const isCited = cited.length + earlier.length > 0;
    // A report lists its evidence, and a long list that cites nothing would only repeat the steps.
    if (run.report?.cause || (!isCited && run.steps.length > UNCITED_STEPS)) return element.remove();
    const chip = (index, tool, notes, id) =>
      h("button.chip", { click: () => showStep(index, null, id) }, h("b", `${index + 1}`), h("code", tool), notes.filter(Boolean).join(", "));
    const chips = [
      ...run.steps.map((step, n) => (isCited ? cited.includes(n) : succeeded(step)) &&
        chip(n, step.tool, [step.subject, step.status === "empty" && "no data", step.estimate && "a model's estimate"])),
      ...[...Map.groupBy(earlier, (figure) => `${figure.run} ${figure.step}`).values()].map(([figure]) =>
        chip(figure.step, figure.tool, [figure.subject, "from an earlier question"], figure.run)),
    ].filter(Boolean);
    if (!chips.length) return element.remove();
    element.append(h("h3.label", isCited ? "Rests on" : "Looked at"), ...chips);
  }, (error) => element.append(failure(error)));
  return element;
}
