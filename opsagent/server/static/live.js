// The one connection that all of a browser's tabs share. One tab holds it, and passes on what has changed.
// Web Locks would need HTTPS, and a shared worker a looser security policy, so the tabs agree among themselves.

import { Unreachable, get, request } from "./api.js";

const RECONNECT_MS = [300, 1000, 2000, 4000];
// The server speaks every 10 s. A tab that is frozen, or a connection that died in a laptop's sleep, says nothing.
const SILENCE_MS = 25_000;
const REPLY_MS = 250;
const POLL_MS = 2000;

const channel = new BroadcastChannel(`opsagent ${location.pathname}`);
const me = Math.random();
const listeners = new Set();
/** Each topic's version, or null while the server is away. */
let versions;
let holding = null;
let takeover;
let gone = false;

/** Calls `listener(changed)` on news. `changed(read)` tells whether `read(versions)` differs. Returns what ends that. */
export function onNews(listener) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function hear(news) {
  const before = versions;
  versions = news;
  const changed = (read) => !(before && news) || JSON.stringify(read(before)) !== JSON.stringify(read(news));
  for (const listener of [...listeners]) listener(changed);
}

function holdAfter(ms) {
  clearTimeout(takeover);
  takeover = setTimeout(hold, ms);
}

function letGo() {
  clearTimeout(takeover);
  holding?.abort();
  holding = null;
}

async function hold() {
  const { signal } = (holding = new AbortController());
  const tell = (news) => signal.aborted || (channel.postMessage({ holder: me, news }), hear(news));
  let failures = 0;
  while (!signal.aborted) {
    try {
      for await (const news of frames(signal)) {
        failures = 0;
        tell(news);
      }
    } catch {} // each list says for itself why it cannot be read
    tell(null);
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS[failures++] ?? RECONNECT_MS.at(-1)));
  }
}

/** EventSource cannot send a token. */
async function* frames(signal) {
  const reader = (await request("live", { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const silence = setTimeout(() => reader.cancel(), SILENCE_MS);
    const { value, done } = await reader.read().finally(() => clearTimeout(silence));
    if (done) return;
    const whole = (rest + value).split("\n\n");
    rest = whole.pop();
    if (whole.length) yield JSON.parse(whole.at(-1).slice("data: ".length));
  }
}

function receive({ data: { holder, news, joined, left } }) {
  if (gone) return;
  // Of two tabs that took over together, one gives way.
  if (holding && holder < me) letGo();
  if (holding) {
    if (joined || holder) channel.postMessage({ holder: me, news: versions });
  } else if (holder) {
    holdAfter(SILENCE_MS);
    if (news !== undefined) hear(news);
  } else if (left) holdAfter(me * REPLY_MS);
}

function join() {
  gone = false;
  channel.postMessage({ joined: true });
  holdAfter(REPLY_MS);
}

function leave() {
  if (holding) channel.postMessage({ left: true });
  gone = true;
  letGo();
}

export function goLive() {
  channel.addEventListener("message", receive);
  addEventListener("pagehide", leave);
  addEventListener("signedout", leave);
  document.addEventListener("freeze", leave);
  addEventListener("pageshow", ({ persisted }) => persisted && join());
  document.addEventListener("resume", join);
  join();
}

/** A run's events to its end, each once. "lost" and "back" tell of the connection, and "draft" has the answer so far. */
export async function* watch(id, signal) {
  let [after, away, asked] = [0, false, null];
  let wake;
  const stopListening = onNews((changed) => changed((all) => all.under_way[id]) && wake?.());
  try {
    while (!signal.aborted) {
      // Set before the request, so that news which comes meanwhile is not missed. Another process's run sends none.
      const news = new Promise((resolve) => setTimeout((wake = resolve), POLL_MS));
      try {
        const { events, count, approval, draft, killed } = await get(`runs/${id}/news?after=${after}`, SILENCE_MS);
        if (signal.aborted) return;
        if (away) yield { event: "back" };
        if (asked && asked.id !== approval?.id) yield { event: "decided", data: asked };
        yield* events;
        if (killed) yield { event: "final", data: killed, stored: false };
        if (killed || events.at(-1)?.event === "final") return;
        if (approval && approval.id !== asked?.id) yield { event: "approval", data: approval };
        yield { event: "draft", data: draft };
        [after, away, asked] = [Math.max(after, count), false, approval];
      } catch (error) {
        if (!(error instanceof Unreachable)) throw error;
        away = true;
        yield { event: "lost" };
      }
      await news;
    }
  } finally {
    stopListening();
  }
}
