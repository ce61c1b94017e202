// Talks to the server. Paths are relative, so the page works under a proxy's path prefix.

import { authorization, signIn } from "./token.js";

const RECONNECT_MS = [300, 1000, 2000, 4000];
// The server speaks every 15 s. After a laptop's sleep a dead connection may never say that it is.
const SILENCE_MS = 40_000;

/** The server was not reached, so asking again may help. */
export class Unreachable extends Error {}

async function request(path, options = {}) {
  const headers = { "Content-Type": "application/json", ...authorization(), ...options.headers };
  const response = await fetch(`api/${path}`, { ...options, headers }).catch(() => {
    throw new Unreachable("The server cannot be reached. It may be restarting, or the network may be down.");
  });
  if (response.status === 401) await signIn();
  if (response.ok && !response.headers.get("Content-Type")?.startsWith("text/html")) return response;
  const { error } = await response.json().catch(() => ({}));
  if (error) throw new Error(error);
  throw new Unreachable(`The server cannot be reached: a proxy answered in its place, with HTTP ${response.status}.`);
}

export const get = async (path) => (await request(path)).json();

export const post = (path, body = {}) => request(path, { method: "POST", body: JSON.stringify(body) });

/** A run's events to its end, each once, over as many connections as that takes. "lost" and "back" tell of those. */
export async function* watch(id, signal) {
  let [last, failures] = [0, 0];
  while (!signal.aborted) {
    try {
      for await (const { number, event, data } of frames(`runs/${id}/stream`, last, signal)) {
        if (failures) yield { event: "back" };
        [last, failures] = [number ?? last, 0];
        if (event) yield { event, data, stored: Boolean(number) };
        if (event === "final") return;
      }
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
    }
    if (signal.aborted) return;
    yield { event: "lost" };
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS[failures++] ?? RECONNECT_MS.at(-1)));
  }
}

/** One connection's frames. EventSource cannot send a token. */
async function* frames(path, after, signal) {
  const response = await request(path, { signal, headers: { "Last-Event-ID": after } });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const silence = setTimeout(() => reader.cancel(), SILENCE_MS);
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    clearTimeout(silence);
    if (done) return;
    const whole = (rest + value).split("\n\n");
    rest = whole.pop();
    for (const frame of whole) {
      const [, number, event, data] = frame.match(/^(?:id: (\d+)\n)?event: (\w+)\ndata: (.*)$/) ?? [];
      yield { number, event, data: data && JSON.parse(data) };
    }
  }
}
