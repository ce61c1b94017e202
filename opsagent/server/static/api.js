// Talks to the server. Paths are relative, so the page works under a proxy's path prefix.

import { authorization, signIn } from "./token.js";

/** The server was not reached, or its reply was lost, so asking again may help. */
export class Unreachable extends Error {}

function lost() {
  throw new Unreachable("The server cannot be reached. It may be restarting, or the network may be down.");
}

export async function request(path, options = {}) {
  const headers = { "Content-Type": "application/json", ...authorization() };
  const response = await fetch(`api/${path}`, { ...options, headers }).catch(lost);
  if (response.status === 401) await signIn();
  if (response.ok && !response.headers.get("Content-Type")?.startsWith("text/html")) return response;
  const { error } = await response.json().catch(() => ({}));
  if (error) throw new Error(error);
  throw new Unreachable(`The server cannot be reached: a proxy answered in its place, with HTTP ${response.status}.`);
}

// After a laptop's sleep a dead connection may never say that it is. This is longer than any route takes.
const PATIENCE_MS = 150_000;

export const get = async (path, patience = PATIENCE_MS) =>
  (await request(path, { signal: AbortSignal.timeout(patience) })).json().catch(lost);

export const post = (path, body = {}) => request(path, { method: "POST", body: JSON.stringify(body) });

const UNANSWERED = "opsagent.unanswered";

/** Starts a run, and returns its id. Until a reply has come, the same request keeps its key and so gives the same run. */
export async function startRun(path, body) {
  const asked = JSON.stringify([path, body]);
  const before = JSON.parse(sessionStorage.getItem(UNANSWERED));
  const key = before?.asked === asked ? before.key : crypto.getRandomValues(new Uint32Array(4)).join("-");
  sessionStorage.setItem(UNANSWERED, JSON.stringify({ asked, key }));
  const { id } = await (await post(path, { ...body, key, approvals: true, detach: true })).json().catch(lost);
  sessionStorage.removeItem(UNANSWERED);
  return id;
}
