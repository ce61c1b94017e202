// Draws one run from its events, the same way whether they are live or stored.

import { answerCard } from "./answer.js";
import { h } from "./dom.js";
import { when } from "./format.js";
import { StepCard, turnCard } from "./step.js";
import { failure, icon, notice } from "./widgets.js";

export class RunView {
  id = null;
  ended = false;
  /** How many of the events that the history keeps have been drawn. */
  drawn = 0;
  #title;
  #about = h("div.about");
  #steps = h("ol.steps");
  #progress = h("p.progress", { role: "status" }, "Waiting to start");
  #outcome = h("div.outcome", { "aria-live": "polite" });
  #cards = new Map();
  #system = "";
  #turn = {};

  constructor(question = "") {
    this.#title = h("h1", question);
    this.element = h("article.run", h("header", this.#title, this.#about), this.#steps, this.#progress, this.#outcome);
  }

  draw({ event, data }) {
    if (event === "approval") return [...this.#cards.values()].at(-1).askApproval(data);
    this.drawn += 1;
    if (event === "start") this.#start(data);
    else if (event === "trace") this.#trace(data);
    else if (event === "thought") this.#turn.thought = data.text;
    else if (event === "action") this.#action(data);
    else if (event === "observation") this.#observation(data);
    else if (event === "error") this.#outcome.replaceChildren(failure(data));
    else if (event === "final") this.#final(data);
  }

  say(text) {
    this.#progress.textContent = text;
  }

  /** For a run whose final event will not come. */
  interrupt(error, retry) {
    this.#end();
    if (!this.#outcome.firstChild) this.#outcome.append(error ? failure(error, retry) : notice("warn", "Stopped before it began."));
  }

  #start(run) {
    [this.id, this.#system, this.ended] = [run.id, run.system, false];
    this.#title.textContent = run.question;
    this.#about.replaceChildren(h("span", `${when(run.started)} · ${run.model}`), shareLink(run.id));
    // A run that was resumed starts again, and what it had ended with no longer stands.
    this.#outcome.replaceChildren();
    this.say("Thinking");
  }

  #trace(trace) {
    this.#closeTurn();
    this.#system = trace.system ?? this.#system;
    this.#turn = { trace: { ...trace, system: this.#system } };
  }

  /** No exchange with the model goes unseen: one that no step shows gets a card of its own. */
  #closeTurn() {
    const { trace, thought, used } = this.#turn;
    if (trace && !used) this.#steps.append(turnCard(trace, thought));
    this.#turn = {};
  }

  #action(action) {
    if (this.#turn.trace?.turn !== action.turn) this.#closeTurn();
    const { trace, thought } = this.#turn;
    const card = new StepCard(action, trace, thought);
    this.#turn = { trace, used: true };
    this.#cards.get(action.index)?.abandon();
    this.#cards.set(action.index, card);
    this.#steps.append(card.element);
    this.say("");
  }

  #observation(step) {
    if (!this.#cards.has(step.index)) this.#action(step);
    this.#cards.get(step.index).observe(step);
    if ([...this.#cards.values()].every((card) => card.observed)) this.say("Thinking");
  }

  #final(run) {
    run.steps.forEach((step, index) => this.#cards.get(index)?.observed || this.#observation({ index, ...step }));
    this.#end();
    const { trace, thought } = this.#turn.used ? {} : this.#turn;
    this.#outcome.replaceChildren(answerCard(run, trace, thought, (index) => this.#cards.get(index).element.focus()));
  }

  #end() {
    this.ended = true;
    this.say("");
    for (const card of this.#cards.values()) card.abandon();
  }
}

function shareLink(id) {
  const text = h("span", "Copy link");
  async function click(event) {
    // Over plain HTTP there is no clipboard; following the link puts it in the address bar.
    if (!navigator.clipboard) return;
    event.preventDefault();
    text.textContent = await navigator.clipboard.writeText(link.href).then(() => "Copied", () => link.href);
  }
  const link = h("a.share", { href: `#/runs/${id}`, click }, icon("link"), text);
  return link;
}
