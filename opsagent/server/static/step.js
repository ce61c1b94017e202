// One step's card: thought, call, any approval, observation, charts and fold.

import { post } from "./api.js";
import { charts } from "./chart.js";
import { h } from "./dom.js";
import { callFold, traceFold } from "./fold.js";
import { asText, duration } from "./format.js";
import { failure, notice, pill, toneOf } from "./widgets.js";

function call({ tool, params }) {
  const pairs = Object.entries(typeof params === "string" ? { input: params } : params);
  return h("div.call", h("b", tool), pairs.map(([name, value]) => h("span.param", h("i", `${name} `), asText(value))));
}

export class StepCard {
  #body = h("div.body");
  #state = h("div.state", pill("running"));
  #card;
  #hasFold;
  observed = false;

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

  /** Shows the arguments as they will run, defaults included. */
  askApproval(approval) {
    const decide = (approve) => async () => {
      box.disabled = true;
      try {
        await post(`approvals/${approval.id}`, { approve });
        if (!this.observed) this.#set("busy", [pill("running")], []);
      } catch (error) {
        box.disabled = false;
        box.append(failure(error));
      }
    };
    const box = h("fieldset.approval", { tabindex: -1, "aria-label": "Approval" },
      h("strong", "This call changes things. Run it?"),
      call(approval),
      h("div.actions", h("button.primary", { click: decide(true) }, "Approve"), h("button", { click: decide(false) }, "Deny")));
    this.#set("warn", [pill("needs approval", "warn")], [box]);
    // Never on a button, where a key meant for something else would approve.
    if (!document.activeElement.value) box.focus();
  }

  observe({ index, ...step }) {
    const [lead, ...detail] = step.observation.trim().split("\n\n");
    const isOutput = lead.includes("\n") || lead.length > 500;
    const output = (isOutput ? [lead, ...detail] : detail).join("\n\n");
    this.#set(toneOf(step.status),
      [
        step.estimate && pill("a model's estimate", "warn"),
        step.partial && pill("partial", "warn"),
        step.seconds > 0 && h("span.muted", duration(step.seconds)),
        pill(step.status),
      ],
      [
        !isOutput && h("p.lead", lead || "(no output)"),
        charts(step.charts),
        output && h("pre.detail", { tabindex: 0 }, output),
        ...step.warnings.map((warning) => notice("warn", warning)),
      ]);
    if (!this.#hasFold) this.#card.append(callFold(step));
    this.observed = this.#hasFold = true;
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

/** A turn that led to no call and no answer, such as an unreadable reply or a draft that was sent back. */
export const turnCard = (trace, thought) =>
  h("li.step.turn", h("span.number"),
    h("div.card", h("p.thought", thought ?? `The model's turn ${trace.turn}, which made no call`), traceFold(trace)));
