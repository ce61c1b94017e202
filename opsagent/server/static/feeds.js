// The lists that the views show. Each is fetched again when the server says that what it rests on has changed.

import { Unreachable, get } from "./api.js";
import { h, redraw } from "./dom.js";
import { inEnvironment } from "./environment.js";
import { onNews } from "./live.js";
import { failure, skeleton } from "./widgets.js";

/** Those that something on the page is watching. */
const watched = new Set();

export class Feed {
  #read;
  #topics;
  #state = {};
  #seen;
  #reading = null;
  #stale = false;
  #watchers = new Map();

  /** `source` is a path, or a function that gives the data. */
  constructor(source, ...topics) {
    this.#read = typeof source === "string" ? () => get(source) : source;
    this.#topics = topics;
  }

  /** One request at a time, so that a slow source cannot use up the browser's connections. */
  refresh = () => {
    this.#stale = true;
    return (this.#reading ??= this.#catchUp().finally(() => (this.#reading = null)));
  };

  async #catchUp() {
    while (this.#stale) {
      this.#stale = false;
      const state = await this.#read().then((data) => ({ data }), (error) => ({ error }));
      // A list that cannot be read must not look quiet. While the server is away it is kept, marked as old.
      if (state.error instanceof Unreachable) state.old = this.#state.data ?? this.#state.old;
      this.#state = state;
      // "5m ago" changes with the minute.
      const seen = JSON.stringify([state.data ?? state.error.message, Math.floor(Date.now() / 60_000)]);
      if (seen === this.#seen) continue;
      this.#seen = seen;
      for (const [element, draw] of this.#watchers) if (element.isConnected) draw(state);
    }
  }

  /** A hidden tab reads nothing but approvals, which its title tells of. */
  hear(changed) {
    for (const element of this.#watchers.keys()) if (!element.isConnected) this.#watchers.delete(element);
    if (!this.#watchers.size) return watched.delete(this);
    if (document.hidden && this !== feeds.approvals) return;
    if (changed((versions) => this.#topics.map((topic) => versions[topic]))) this.refresh();
  }

  /** Calls `draw({data, error})` now and on each change, for as long as the element is on the page. */
  watch(element, draw) {
    this.#watchers.set(element, draw);
    watched.add(this);
    draw(this.#state);
    return element;
  }

  /** An element that shows `render(data)`, or else that the data is loading or has failed. */
  view(render) {
    const element = h("div.feed");
    this.refresh();
    return this.watch(element, ({ data, error, old }) =>
      redraw(element, data ? render(data) : error ? failure(error, this.refresh) : skeleton(), old ? h("div.old", render(old)) : ""));
  }
}

/** Of the environment that is picked. */
export const feedOf = (path, ...topics) => new Feed(() => get(inEnvironment(path)), ...topics);

export const feeds = {
  info: new Feed("info"),
  tools: new Feed("tools"),
  alerts: feedOf("alerts", "alerts", "runs", "minute"),
  checks: new Feed("checks", "checks", "runs", "minute"),
  runs: new Feed("runs?limit=40&checks=false&summary=true", "runs", "minute"),
  approvals: new Feed("approvals", "approvals"),
};

export function keepFresh() {
  const hear = (changed) => watched.forEach((feed) => feed.hear(changed));
  onNews(hear);
  document.addEventListener("visibilitychange", () => hear(() => true));
}
