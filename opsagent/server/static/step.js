// One step's card: thought, call, any approval, and what came back.

import { draft } from "./answer.js";
import { approvalBox, call } from "./approval.js";
import { charts } from "./chart.js";
import { h } from "./dom.js";
import { callFold, traceFold } from "./fold.js";
import { duration, when } from "./format.js";
import { prose } from "./prose.js";
import { findings, readingsTable } from "./readings.js";
import { runbook } from "./runbook.js";
import { notice, pill, toneOf } from "./widgets.js";

export const identity = ({ started, tool, params }) => JSON.stringify([started, tool, params]);

export class StepCard {
  #body = h("div.body");
  #state = h("div.state", pill("running"));
  #card;
  #hasFold;
  #table;
  #approvalId;
  /** The `identity` of the step that it shows, once there is one. */
  observed = null;

  /** `trace` is the model's turn that asked for the call, if one did. */
  constructor(action, trace, thought) {
    const thoughts = [...new Set([thought, action.reason])].filter(Boolean);
    this.#hasFold = Boolean(trace);
    this.#card = h("div.card",
      thoughts.map((text) => h("p.thought", text)),
      h("header", call(action), this.#state),
      this.#body,
      trace && traceFold(trace));
    this.element = h("li.step", { tabindex: -1, "data-tone": "busy" }, h("span.number", `${action.index + 1}`), this.#card);
  }

  askApproval(approval) {
    if (approval.id === this.#approvalId) return; // told again after a lost connection
    this.#approvalId = approval.id;
    const box = approvalBox(approval);
    this.#set("warn", [pill("needs approval", "warn")], [box]);
    // Never on a button, where a key meant for something else would approve.
    if (!document.activeElement.value) box.focus();
  }

  decided() {
    if (!this.observed) this.#set("busy", [pill("running")], []);
  }

  observe({ index, ...step }) {
    const { readings = [], findings: found = [], approval } = step;
    const [lead, ...detail] = step.observation.trim().split("\n\n");
    const book = runbookOf(step);
    const isOutput = !book && (lead.includes("\n") || lead.length > 500);
    const text = (isOutput ? [lead, ...detail] : detail).join("\n\n");
    const output = text && h("pre.detail", { tabindex: 0 }, text);
    // The text is rendered from the readings and findings, so beside them it is a repeat.
    const repeats = !isOutput && (readings.length > 1 || found.length > 0);
    this.#table = readings.length > 0 && !book ? readingsTable(readings) : null;
    this.#set(toneOf(step.status),
      [
        step.estimate && pill("a model's estimate", "warn"),
        step.partial && pill("partial", "warn"),
        step.seconds > 0 && h("span.muted", duration(step.seconds)),
        pill(step.status),
      ],
      [
        approval && h("p.muted.decision", `${approval.decision} ${when(approval.time)}, from: ${approval.source}`),
        !isOutput && !book && h("p.lead", lead || "(no output)"),
        findings(found, lead),
        charts(step.charts),
        this.#table?.element,
        book ? runbook({ ...book, stored: step.observation }) : output && repeats ? h("details", h("summary", "As text"), output) : output,
        ...step.warnings.map((warning) => notice("warn", warning)),
      ]);
    if (!this.#hasFold) this.#card.append(callFold(step));
    [this.observed, this.#hasFold] = [identity(step), true];
  }

  show(reading) {
    (this.#table && reading != null ? this.#table.reveal(reading) : this.element).focus();
  }

  abandon() {
    if (!this.observed) this.#set("plain", [pill("no result")], []);
  }

  #set(tone, state, body) {
    this.element.dataset.tone = tone;
    this.#state.replaceChildren(...state.filter(Boolean));
    this.#body.replaceChildren(...body.filter(Boolean));
  }
}

function runbookOf({ tool, status, subject, entities = [] }) {
  const path = entities.find(({ kind }) => kind === "runbook")?.aliases?.[0];
  return tool === "runbook" && status === "ok" && subject && { path, title: subject };
}

/** A turn that led to no call and no answer, such as an unreadable reply or a draft that was sent back. */
export const turnCard = ({ trace, thought, rejected }) =>
  h("li.step.turn", h("span.number"),
    h("div.card",
      h("p.thought", thought ?? `The model's turn ${trace.turn}, which made no call`),
      rejected && h("div.body", draft(prose(rejected), "Draft, withdrawn")),
      traceFold(trace)));
