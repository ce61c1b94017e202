// Draws one run from its events, the same way whether they are live or stored.

import { answerCard } from "./answer.js";
import { chainPicture } from "./chain.js";
import { h } from "./dom.js";
import { environmentBadge } from "./environment.js";
import { when } from "./format.js";
import { incident } from "./incident.js";
import { prose } from "./prose.js";
import { StepCard, identity, turnCard } from "./step.js";
import { copy, failure, icon, notice } from "./widgets.js";

/** By the id of its run, so that a follow-up can show a step of the run before. */
const views = new Map();
const KEPT_VIEWS = 12;

export class RunView {
  /** The run, once it has ended. */
  run = null;
  #title;
  #about = h("div.about");
  #steps = h("ol.steps");
  #progress = h("p.progress", { role: "status" }, "Waiting for its turn");
  #draft = h("div.card.writing", { hidden: "" });
  #connection = h("div.stack", { role: "status" });
  #outcome = h("div.outcome", { "aria-live": "polite" });
  #cards = new Map();
  #system = "";
  #turn = {};
  #actions;

  /** `actions(run)` gives the buttons for a run that has ended. */
  constructor(question = "", actions = () => null) {
    [this.#title, this.#actions] = [h("h1", question), actions];
    this.element = h("article.run", h("header", this.#title, this.#about), this.#steps, this.#draft, this.#progress, this.#connection, this.#outcome);
  }

  draw({ event, data, stored = true }) {
    if (event === "start") this.#start(data);
    else if (event === "trace") this.#trace(data);
    else if (event === "thought") this.#thought(data);
    else if (event === "draft") this.#write(data);
    else if (event === "action") this.#action(data);
    else if (event === "approval") this.#cards.get(data.index)?.askApproval(data);
    else if (event === "decided") this.#cards.get(data.index)?.decided();
    else if (event === "observation") this.#observation(data);
    else if (event === "final") this.#final(data, !stored);
    else if (event === "lost") this.#connection.replaceChildren(notice("warn", "The connection to the server is lost. Reconnecting…"));
    else if (event === "back") this.#connection.replaceChildren();
  }

  say(text) {
    if (!this.run) this.#progress.textContent = text;
  }

  /** For a run that could not be started or followed. */
  fail(error, retry) {
    this.#end();
    this.#outcome.replaceChildren(failure(error, retry));
  }

  /** The answer as it is being written. Its figures are checked only once it is whole. */
  #write(text) {
    this.#draft.hidden = !text;
    this.#draft.replaceChildren(...(text ? [h("h2.label", "Draft, not checked yet"), prose(text)] : []));
  }

  #start(run) {
    if (views.size > KEPT_VIEWS) views.delete(views.keys().next().value);
    views.delete(run.id);
    views.set(run.id, this);
    [this.#system, this.run] = [run.system, null];
    this.#title.textContent = run.question;
    this.#about.replaceChildren(h("span", [when(run.started), run.model].filter(Boolean).join(" · "), " ", environmentBadge(run.environment)), shareLink(run.id));
    // A run that was resumed starts again, with the steps that it kept. They may have moved up.
    this.#closeTurn();
    for (const [index, card] of this.#cards) {
      if (run.steps[index] && card.observed === identity(run.steps[index])) continue;
      card.element.remove();
      this.#cards.delete(index);
    }
    this.#catchUp(run);
    this.#outcome.replaceChildren();
    this.#connection.after(this.#outcome);
    this.say("Thinking");
  }

  #trace(trace) {
    this.#closeTurn();
    this.#system = trace.system ?? this.#system;
    this.#turn = { trace: { ...trace, system: this.#system } };
  }

  #thought({ text, draft }) {
    Object.assign(this.#turn, { thought: text, rejected: draft });
    if (draft) this.#closeTurn();
  }

  /** No exchange with the model goes unseen: one that no step shows gets a card of its own. */
  #closeTurn() {
    if (this.#turn.trace && !this.#turn.used) this.#steps.append(turnCard(this.#turn));
    this.#turn = {};
  }

  #action(action) {
    if (this.#turn.trace?.turn !== action.turn) this.#closeTurn();
    const { trace, thought } = this.#turn;
    const card = new StepCard(action, trace, thought);
    this.#turn = { trace, used: true };
    this.#cards.set(action.index, card);
    this.#steps.append(card.element);
    this.say("");
  }

  #observation(step) {
    if (!this.#cards.has(step.index)) this.#action(step);
    this.#cards.get(step.index).observe(step);
    if ([...this.#cards.values()].every((card) => card.observed)) this.say("Thinking");
  }

  /** The steps that no event told of. A card that is there already stands for its step, wherever that is now. */
  #catchUp(run) {
    const drawn = [...this.#cards.values()].filter((card) => card.observed).length;
    if (drawn < run.steps.length) run.steps.forEach((step, index) => this.#cards.get(index)?.observed || this.#observation({ index, ...step }));
  }

  #final(run, killed) {
    this.#catchUp(run);
    this.#end();
    this.run = run;
    const { trace, thought } = this.#turn.used ? {} : this.#turn;
    function showStep(index, reading, id = run.id) {
      if (views.get(id)?.element.isConnected) views.get(id).#cards.get(index)?.show(reading);
      else location.hash = `#/runs/${id}`;
    }
    const parts = [answerCard(run, { trace, thought, killed, showStep, actions: this.#actions(run) })];
    if (leadsWithConclusion(run)) {
      parts.push(chainPicture(run.report ?? {}), ...incident(run.report ?? {}), run.steps.length > 0 && h("h2.label", "How it was found"));
      this.#steps.before(this.#outcome);
      this.element.classList.toggle("pictured", run.report?.chain?.length > 0);
    }
    this.#outcome.replaceChildren(...parts.filter(Boolean));
  }

  #end() {
    this.#write("");
    this.say("");
    this.#connection.replaceChildren();
    for (const card of this.#cards.values()) card.abandon();
  }
}

export const leadsWithConclusion = (run) => run.kind === "investigate" || Boolean(run.report);

function shareLink(id) {
  const text = h("span", "Copy link");
  async function click(event) {
    event.preventDefault();
    text.textContent = (await copy(link.href)) ? "Copied" : link.href;
  }
  const link = h("a.share", { href: `#/runs/${id}`, click }, icon("link"), text);
  return link;
}
