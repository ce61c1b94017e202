// The lists that several views show. Each is fetched once for all of them, and kept fresh.

import { Unreachable, get } from "./api.js";
import { h } from "./dom.js";
import { failure, skeleton } from "./widgets.js";

const REFRESH_MS = 15_000;
const APPROVALS_MS = 2000;

class Feed {
  #path;
  #state = {};
  #seen;
  #asked = 0;
  #answered = 0;
  #watchers = new Map();

  constructor(path) {
    this.#path = path;
  }

  refresh = async () => {
    const turn = ++this.#asked;
    const state = await get(this.#path).then((data) => ({ data }), (error) => ({ error }));
    if (turn < this.#answered) return;
    // A list that cannot be read must not look quiet. While the server is away it is kept, marked as old.
    if (state.error instanceof Unreachable) state.old = this.#state.data ?? this.#state.old;
    [this.#state, this.#answered] = [state, turn];
    // Drawing again takes the keyboard's focus away, so wait for news, or for "5m ago" to change.
    const seen = JSON.stringify([this.#state.data ?? this.#state.error.message, Math.floor(Date.now() / 60_000)]);
    if (seen === this.#seen) return;
    this.#seen = seen;
    for (const [element, draw] of this.#watchers) {
      if (element.isConnected) draw(this.#state);
      else this.#watchers.delete(element);
    }
  };

  /** Calls `draw({data, error})` now and on each change, for as long as the element is on the page. */
  watch(element, draw) {
    this.#watchers.set(element, draw);
    draw(this.#state);
    return element;
  }

  /** An element that shows `render(data)`, or else that the data is loading or has failed. */
  view(render) {
    const element = h("div.feed");
    this.refresh();
    return this.watch(element, ({ data, error, old }) =>
      element.replaceChildren(data ? render(data) : error ? failure(error, this.refresh) : skeleton(), old ? h("div.old", render(old)) : ""));
  }
}

export const feeds = {
  info: new Feed("info"),
  tools: new Feed("tools"),
  alerts: new Feed("alerts"),
  checks: new Feed("checks"),
  runs: new Feed("runs?limit=40&checks=false&summary=true"),
  approvals: new Feed("approvals"),
};

/** A list that costs the sources too much to be kept fresh, so it is read when its screen opens. */
export const readOnce = (path, render) => new Feed(path).view(render);

export function keepFresh() {
  const refreshAll = () => document.hidden || Object.values(feeds).forEach((feed) => feed.refresh());
  document.addEventListener("visibilitychange", refreshAll);
  setInterval(refreshAll, REFRESH_MS);
  // Also in a hidden tab, whose title then tells of it.
  setInterval(feeds.approvals.refresh, APPROVALS_MS);
  // That list is the first to notice that the server is back.
  let away = true;
  feeds.approvals.watch(document.body, ({ error }) => {
    if (away && !error) for (const feed of Object.values(feeds)) feed.refresh();
    away = Boolean(error);
  });
}
