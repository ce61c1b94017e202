// A question and its follow-ups. The runs are the server's: this only starts, watches, stops and resumes them.

import { get, post, watch } from "./api.js";
import { keep } from "./composer.js";
import { h } from "./dom.js";
import { feeds } from "./feeds.js";
import { RunView, leadsWithConclusion } from "./run.js";
import { failure, skeleton } from "./widgets.js";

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

  constructor() {
    super();
    // Someone else may resume the run that is shown.
    const rejoin = (isUnderWay) => isUnderWay && !this.busy && this.#rejoin(this.id);
    feeds.runs.watch(this.element, ({ data }) => rejoin(data?.some(({ id, status }) => id === this.id && status === "running")));
    feeds.approvals.watch(this.element, ({ data }) => rejoin(data?.some(({ run }) => run === this.id)));
  }

  /** The run goes on. A browser has only a few connections to a server, so this one is given back. */
  leave() {
    this.#left.abort();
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
      const { id } = await (await post(path, { follows: this.id, ...body, approvals: true, detach: true })).json();
      const run = await this.#follow(id, title);
      if (run?.status === "error") keep(body.question);
    } catch (error) {
      view.fail(error, again);
      keep(body.question);
      this.#set({ busy: false });
    }
  }

  async load(id) {
    this.element.replaceChildren(skeleton());
    this.#set({ busy: true });
    try {
      const run = await get(`runs/${encodeURIComponent(id)}`);
      const earlier = await this.#earlier(run.follows, EARLIER_RUNS);
      this.#view = new RunView(run.question);
      this.element.replaceChildren(...earlier, this.#view.element);
      await this.#follow(run.id, run.question, run.status === "running");
    } catch (error) {
      this.element.replaceChildren(failure(error, () => this.load(id)));
      this.#set({ busy: false });
    }
  }

  /** A feed may be older than the run's end, so the run itself is asked. */
  async #rejoin(id) {
    const run = await get(`runs/${id}`).catch(() => null);
    if (run?.status === "running" && id === this.id && !this.busy) this.#follow(id);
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
      if (view.run && (!live || leadsWithConclusion(view.run))) view.element.scrollIntoView();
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
        return this.#set({ busy: false });
      }
      keep("", run.question);
      this.#follow(run.id);
    };
    const afresh = () => {
      if (this.busy) return;
      if (run.kind === "investigate") return this.start("investigate", { alert: alertOf(run) }, run.question);
      keep("", run.question);
      this.start("run", { question: run.question, follows: run.follows }, run.question);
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

const alertOf = ({ report, steps: [first] }) =>
  first?.params.name ?? [...(report?.about ?? []), ...(first?.entities ?? [])].find(({ kind }) => kind === "alert")?.name;
