// Why a run ended without its answer, in words for someone who has no terminal.

import { h } from "./dom.js";
import { notice } from "./widgets.js";

/** `killed` says that the run never got to store its end. */
export function trouble({ error, advice, status }, killed) {
  if (killed) return notice("warn", "The run was interrupted, as by a restart of the server. What it had found is kept.");
  if (!error) return null;
  // Advice names config keys and flags. The error ends with it, for scripts.
  const reason = advice && error.endsWith(advice) ? error.slice(0, -advice.length).trim() : error;
  return notice(status === "error" ? "bad" : "warn", advice && status === "error" && h("b", "The model failed. "), reason, advice && h("details", h("summary", "For whoever runs this server"), advice));
}
