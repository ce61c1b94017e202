// The pages other than a run's.

import { brief } from "./brief.js";
import { h } from "./dom.js";
import { feedOf, feeds } from "./feeds.js";
import { alertList, checkList, example, resolvedList, toolList } from "./lists.js";
import { runbook } from "./runbook.js";
import { runSearch } from "./search.js";
import { system } from "./system.js";
import { notice } from "./widgets.js";

const ROWS_AT_HOME = 3;
const SUGGESTED = ["service_health", "risks", "k8s_problems", "query_mem_usage", "query_disk_usage", "top_processes"];

const page = (title, about, ...content) => h("div.page", h("header", h("h1", title), h("p.muted", about)), ...content);

function suggestions(tools) {
  const usual = SUGGESTED.flatMap((wanted) => tools.filter(({ name }) => name === wanted));
  return h("div.chips", (usual.length ? usual : tools).flatMap(({ examples }) => examples.slice(0, 1)).slice(0, 4).map(example));
}

function problems() {
  const element = h("div.stack");
  return feeds.info.watch(element, ({ data }) =>
    element.replaceChildren(...(data?.problems ?? []).map((problem) => notice("bad", problem))));
}

/** Each takes the rest of the address, and its query. */
export const pages = (investigate) => ({
  "": () =>
    page("What do you want to know?", "Every figure comes from a tool, and every step is shown.",
      feeds.tools.view(suggestions),
      h("section", h("h2.label", "Firing alerts"), feeds.alerts.view((data) => alertList(data, investigate, ROWS_AT_HOME))),
      h("section", h("h2.label", "Checks"), feeds.checks.view((data) => checkList(data, investigate, ROWS_AT_HOME)))),
  alerts: () =>
    page("Alerts", "What is firing now, worst first.",
      feeds.alerts.view((data) => alertList(data, investigate)),
      feedOf("alerts/resolved", "alerts", "runs", "minute").view((data) => resolvedList(data, investigate))),
  brief: (_, query) => page("Brief", "The shift so far, for a handover. No model is asked.", ...brief(query.get("since") ?? "12h")),
  checks: () => page("Checks", "What each check found when it last ran.", feeds.checks.view((data) => checkList(data, investigate))),
  system: () => h("div.wide", page("System", "What runs, what it depends on, and how it is doing now.", system())),
  tools: () => page("Tools", "All that the model can call. Optional parameters end in a question mark.", problems(), feeds.tools.view(toolList)),
  runs: (_, query) => page("Past runs", "From this page, the API and the command line.", runSearch(query)),
  runbooks: (parts) => {
    const named = new URLSearchParams(`path=${parts[0]}&anchor=${parts[1] ?? ""}`);
    return page("Runbook", "As its file is now.", h("div.card.part", runbook(Object.fromEntries(named))));
  },
});
