// A question and its follow-ups: starts runs, stops them, and reads stored ones.

import { get, stream } from "./api.js";
import { h } from "./dom.js";
import { RunView } from "./run.js";
import { failure, skeleton } from "./widgets.js";

const POLL_MS = 1000;
const EARLIER_RUNS = 5;

/** Fires "change" when a run starts or ends. */
export class Thread extends EventTarget {
  element = h("div.thread");
  /** The newest run, which the next question follows. */
  id = null;
  busy = false;
  #connection = null;

  get stoppable() {
    return this.#connection !== null;
  }

  /** The server stops a run whose client has left. */
  stop() {
    this.#connection?.abort();
  }

  async start(path, body, title) {
    const view = new RunView(title);
    const { signal } = (this.#connection = new AbortController());
    this.element.append(view.element);
    this.#set(true);
    view.element.scrollIntoView();
    try {
      for await (const event of stream(path, { ...body, follows: this.id, approvals: true }, signal)) {
        this.#draw(view, event);
        if (event.event === "start") this.#set(true, view.id);
      }
      this.#connection = null;
      if (!view.ended && !(signal.aborted && view.id)) throw new Error("The connection to the server was lost.");
      this.#set(true);
      await this.#follow(view, view.id, "Stopping after the current step");
    } catch (error) {
      const retry = () => {
        if (this.busy) return;
        view.element.remove();
        this.start(path, body, title);
      };
      view.interrupt(signal.aborted && !view.id ? null : error, !view.id && retry);
    }
    this.#connection = null;
    this.#set(false);
  }

  async load(id) {
    this.element.replaceChildren(skeleton());
    this.#set(true);
    try {
      const run = await get(`runs/${encodeURIComponent(id)}`);
      const earlier = await this.#earlier(run.follows, EARLIER_RUNS);
      const view = new RunView(run.question);
      this.element.replaceChildren(...earlier, view.element);
      this.#set(true, run.id);
      view.say("Loading");
      await this.#follow(view, run.id);
      if (earlier.length) view.element.scrollIntoView();
    } catch (error) {
      this.element.replaceChildren(failure(error, () => this.load(id)));
    }
    this.#set(false);
  }

  async #earlier(id, count) {
    // One that has been pruned just ends the chain.
    const events = id && count > 0 && (await get(`runs/${id}/events`).catch(() => null));
    if (!events) return [];
    const view = new RunView();
    for (const event of events) view.draw(event);
    return [...(await this.#earlier(events[0].data.follows, count - 1)), view.element];
  }

  /** Draws the rest of a run from the history, until it ends or nobody is looking. */
  async #follow(view, id, waiting) {
    while (!view.ended && this.element.isConnected) {
      if (waiting) view.say(waiting);
      for (const event of (await get(`runs/${id}/events`)).slice(view.drawn)) view.draw(event);
      if (!view.ended) await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
  }

  /** Keeps the newest card in sight, unless the reader has scrolled away. */
  #draw(view, event) {
    const scroller = this.element.parentElement;
    const atEnd = scroller && scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 120;
    view.draw(event);
    if (atEnd) scroller.scrollTop = scroller.scrollHeight;
  }

  #set(busy, id = this.id) {
    [this.busy, this.id] = [busy, id];
    this.dispatchEvent(new Event("change"));
  }
}
