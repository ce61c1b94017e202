// A question and its follow-ups. The runs are the server's: this only starts, watches, stops and resumes them.

import { get, post, startRun } from "./api.js";
import { keep } from "./composer.js";
import { h } from "./dom.js";
import { feeds } from "./feeds.js";
import { onNews, watch } from "./live.js";
import { RunView, leadsWithConclusion } from "./run.js";
import { failure, notice, skeleton } from "./widgets.js";

const EARLIER_RUNS = 5;

/** Fires "change" when a run starts or ends. */
export class Thread extends EventTarget {
  element = h("div.thread");
  /** The newest run, which the next question follows. */
  id = null;
  busy = false;
  stoppable = false;
  #view;
  #left = new AbortController();
  #stopListening = onNews((changed) => changed((versions) => versions.runs) && this.#lookAgain());
  /** The reader has asked for a failed run itself, and not for its retry. */
  #stays = false;

  /** The run goes on. */
  leave() {
    this.#left.abort();
    this.#stopListening();
  }

  async stop() {
    if (!this.stoppable) return;
    const view = this.#view;
    view.say("Stopping. A change that has begun is seen through");
    await post(`runs/${this.id}/stop`).catch((error) => view.say(`Not stopped. ${error.message}`));
  }

  async start(path, body, title) {
    const view = (this.#view = new RunView(title));
    for (const buttons of this.element.querySelectorAll(".answer .actions")) buttons.remove();
    this.element.append(view.element);
    view.element.scrollIntoView();
    this.#set({ busy: true });
    const again = () => {
      if (this.busy) return;
      view.element.remove();
      keep("", body.question);
      this.start(path, body, title);
    };
    try {
      const id = await startRun(path, { follows: this.id, ...body });
      const run = await this.#follow(id, title);
      if (run?.status === "error") keep(body.question);
    } catch (error) {
      view.fail(error, again);
      keep(body.question);
      this.#set({ busy: false });
    }
  }

  async load(id, stays = false) {
    this.#stays = stays;
    this.element.replaceChildren(skeleton());
    this.#set({ busy: true });
    try {
      const run = await get(`runs/${encodeURIComponent(id)}`);
      const earlier = await this.#earlier(run.follows, EARLIER_RUNS);
      this.#view = new RunView(run.question);
      this.element.replaceChildren(...earlier, this.#view.element);
      await this.#follow(run.id, run.question, run.status === "running");
      await this.#toRetry();
    } catch (error) {
      this.element.replaceChildren(failure(error, () => this.load(id, stays)));
      this.#set({ busy: false });
    }
  }

  /** Someone else may have resumed the run, here or in a terminal, and it may even have ended again. */
  async #lookAgain() {
    const shown = this.#view?.run;
    if (!shown || shown.status === "answered" || this.busy) return;
    const run = await get(`runs/${shown.id}`).catch(() => shown);
    if (shown !== this.#view.run || this.busy || this.#left.signal.aborted) return;
    if (ending(run) !== ending(shown)) await this.#follow(run.id, run.question, run.status === "running");
    await this.#toRetry();
  }

  /** The link in a notification is to the first try, so that leads on to the newest. */
  async #toRetry() {
    const failed = this.#view.run;
    if (this.#stays || failed?.kind !== "investigate" || failed.status !== "error") return;
    const later = await get(`runs/${failed.id}/retry`).catch(() => null);
    if (!later || failed !== this.#view.run || this.busy || this.#left.signal.aborted) return;
    const first = h("a", { href: `#/runs/${failed.id}?as-it-was` }, "An earlier try");
    this.element.prepend(notice("info", first, " failed, so it was investigated again."));
    await this.#follow(later.id, failed.question, later.status === "running");
  }

  async #earlier(id, count) {
    // One that has been pruned just ends the chain.
    const events = id && count > 0 && (await get(`runs/${id}/events`).catch(() => null));
    if (!events) return [];
    const view = new RunView();
    for (const event of events) view.draw(event);
    return [...(await this.#earlier(events[0].data.follows, count - 1)), view.element];
  }

  /** Draws the run from its first event in place of the newest view, and returns it as it ended. */
  async #follow(id, title = this.#view.run?.question, live = true) {
    const view = new RunView(title, (run) => this.#actions(run));
    this.#view.element.replaceWith(view.element);
    this.#view = view;
    this.#set({ id, busy: true, stoppable: live });
    try {
      for await (const event of watch(id, this.#left.signal)) this.#draw(view, event, live);
      const isPlaced = !live && history.state?.scroll;
      if (view.run && !isPlaced && (!live || leadsWithConclusion(view.run))) view.element.scrollIntoView();
    } catch (error) {
      view.fail(error, () => this.#follow(id, title));
    }
    this.#set({ busy: false, stoppable: false });
    return view.run;
  }

  #actions(run) {
    const problem = h("div.stack");
    const resume = async () => {
      if (this.busy) return;
      this.#set({ busy: true });
      try {
        await post(`runs/${run.id}/resume`, { approvals: true });
      } catch (error) {
        problem.replaceChildren(failure(error));
        this.#set({ busy: false });
        return this.#lookAgain(); // only the reply may have been lost
      }
      keep("", run.question);
      this.#follow(run.id);
    };
    const afresh = async () => {
      const firing = run.kind === "investigate" ? await firingOf(run) : undefined;
      if (this.busy) return;
      if (run.kind === "investigate") return this.start("investigate", { alert: alertOf(run), firing, environment: run.environment }, run.question);
      keep("", run.question);
      this.start("run", { question: run.question, follows: run.follows, environment: run.environment }, run.question);
    };
    const resumable = run.error && (run.model || run.status === "incomplete") && run.kind !== "check";
    const buttons = [
      resumable && h("button.primary", { click: resume }, run.status === "error" ? "Try again" : "Resume"),
      run.status === "error" && !run.model && h("button.primary", { click: afresh }, "Try again"),
      run.kind === "investigate" && run.model && h("button", { click: afresh }, "Investigate again"),
    ].filter(Boolean);
    return buttons.length > 0 && [h("div.actions", buttons), problem];
  }

  /** Keeps the newest card in sight, unless the reader has scrolled away. */
  #draw(view, event, live) {
    const scroller = this.element.parentElement;
    const atEnd = live && scroller && scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 120;
    view.draw(event);
    if (atEnd) scroller.scrollTop = scroller.scrollHeight;
    if (event.event === "start" && live) feeds.runs.refresh();
    if (event.event === "approval" || event.event === "decided") feeds.approvals.refresh();
  }

  #set(fields) {
    Object.assign(this, fields);
    this.dispatchEvent(new Event("change"));
  }
}

const ending = ({ status, error, steps, usage }) => JSON.stringify([status, error, steps.length, usage.seconds]);

/** The id of the alert that the run is about, if that still fires. */
async function firingOf({ id, report }) {
  const { firing = [] } = await get("alerts").catch(() => ({}));
  return report?.firing ?? firing.flatMap(({ firings }) => firings).find(({ investigation }) => investigation?.id === id)?.id;
}

const alertOf = ({ report, steps: [first] }) =>
  first?.params.name ?? [...(report?.about ?? []), ...(first?.entities ?? [])].find(({ kind }) => kind === "alert")?.name;
