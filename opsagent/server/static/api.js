// Talks to the server. Paths are relative, so the page works under a proxy's path prefix.

import { askForToken, token } from "./token.js";

async function request(path, options = {}) {
  const sent = token();
  const headers = { "Content-Type": "application/json", ...(sent && { Authorization: `Bearer ${sent}` }) };
  const response = await fetch(`api/${path}`, { ...options, headers }).catch(() => {
    throw new Error("The server cannot be reached. Is opsagent serve still running?");
  });
  if (response.status === 401) {
    if (token() === sent) await askForToken();
    return request(path, options);
  }
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new Error(body.error ?? `The server answered with HTTP ${response.status}.`);
}

export const get = async (path) => (await request(path)).json();

export const post = (path, body, signal) => request(path, { method: "POST", body: JSON.stringify(body), signal });

/** The run's events as they come, until the connection ends. EventSource can neither POST nor send a token. */
export async function* stream(path, body, signal) {
  const reader = (await post(path, body, signal)).body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    if (done) return;
    const frames = (rest + value).split("\n\n");
    rest = frames.pop();
    for (const frame of frames) {
      const [, event, data] = frame.match(/^event: (\w+)\ndata: (.*)$/) ?? [];
      if (event) yield { event, data: JSON.parse(data) };
    }
  }
}
