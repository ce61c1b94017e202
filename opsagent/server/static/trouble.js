// Why a run ended without its answer, in words for someone who has no terminal.

import { h } from "./dom.js";
import { notice } from "./widgets.js";

function modelFailure({ status, response }) {
  if (!status) return "The model could not be reached, or did not reply in time.";
  const said = typeof response?.error?.message === "string" ? ` It said: ${response.error.message.slice(0, 300)}` : "";
  if (status === 401 || status === 403) return `The model's server did not accept opsagent's key.${said}`;
  if (status === 429) return `The model's server is busy, or its quota is used up.${said}`;
  if (typeof response === "string" && response.trimStart().startsWith("<")) {
    return `A web page came back in place of the model's reply (HTTP ${status}). The model is probably down behind its proxy.`;
  }
  return `The model's server gave no usable reply (HTTP ${status}).${said}`;
}

/** `trace` is the last exchange with the model. `killed` says that the run never got to store its end. */
export function trouble(run, trace, killed) {
  if (killed) return notice("warn", "The run was interrupted, as by a restart of the server. What it had found is kept.");
  if (!run.error) return null;
  if (run.status !== "error") return notice("warn", run.error);
  if (!trace || trace.reply || !trace.wire?.url) return notice("bad", run.error);
  return notice("bad", modelFailure(trace.wire), h("details", h("summary", "For whoever runs this server"), run.error));
}
