// The lists of alerts, checks, tools and past runs.

import { suggest } from "./composer.js";
import { h } from "./dom.js";
import { ago, plural, standing, when } from "./format.js";
import { empty, notice, pill, toneOf } from "./widgets.js";

const NAMED_INSTANCES = 4;
const CHECK_ORDER = ["critical", "warning", "unknown", "ok"];

const time = (moment, prefix = "") =>
  moment && h("time.muted", { datetime: moment, title: when(moment) }, prefix + ago(moment));

/** The first `limit` rows, and a link to the rest. */
function rows(items, row, limit, section) {
  const more = items.length > limit && h("li", h("a", { href: `#/${section}` }, `Show all ${items.length}`));
  return h("ul.card.rows", items.slice(0, limit).map(row), more);
}

export function alertList({ source, firing, muted, warnings }, investigate, limit = Infinity) {
  if (!source) return empty("Alerts are not set up", "Set ", h("code", "alertmanager.url"), " or ", h("code", "prometheus.url"), " in config.yaml.");
  const row = ({ name, severity, rank, summary, started, count, instances }) => {
    const others = instances.length > NAMED_INSTANCES ? ` and ${instances.length - NAMED_INSTANCES} more` : "";
    const where = [count > 1 && plural(count, "alert"), instances.slice(0, NAMED_INSTANCES).join(", ") + others];
    return h("li",
      h("div.what",
        h("div.title", h("b", name), pill(severity || "firing", ["bad", "bad", "warn"][rank] ?? "plain"), time(started, "began ")),
        summary && h("p", summary),
        h("p.muted", where.filter(Boolean).join(" · "))),
      h("button", { "aria-label": `Investigate ${name}`, click: () => investigate(name) }, "Investigate"));
  };
  return h("div.stack",
    warnings.map((warning) => notice("warn", warning)),
    firing.length ? rows(firing, row, limit, "alerts") : empty("Nothing is firing", `According to ${source}.`),
    muted > 0 && h("p.muted", `Silenced or inhibited: ${plural(muted, "alert")}.`));
}

export function checkList({ checks, problems }, limit = Infinity) {
  const place = ({ status }) => CHECK_ORDER.indexOf(status ?? "unknown");
  const row = ({ name, status, summary, checked }) =>
    h("li", h("div.what", h("div.title", h("b", name), pill(status ?? "not run yet"), time(checked, "checked ")), summary && h("p", summary)));
  return h("div.stack",
    problems.map((problem) => notice("bad", problem)),
    checks.length
      ? rows(checks.toSorted((a, b) => place(a) - place(b)), row, limit, "checks")
      : empty("No checks yet", "Add a file to ", h("code", "checks.d"), ", and run ", h("code", "opsagent check"), " from cron."));
}

export const example = (question) => h("button.chip", { click: () => suggest(question) }, question);

export function toolList(tools) {
  const param = ([name, { type, required, description, enum: choices }]) =>
    h("div", h("dt", h("code", name + (required ? "" : "?"))), h("dd", [choices?.join(" | ") ?? type, description].filter(Boolean).join(" · ")));
  const card = ({ name, description, params, examples, mutates }) =>
    h("li.card.tool",
      h("div.title", h("h2", name), mutates && pill("needs approval", "warn")),
      h("p", description),
      h("dl", Object.entries(params).map(param)),
      examples.slice(0, 1).map(example));
  return tools.length ? h("ul.tools", tools.map(card)) : empty("No tools", "Run ", h("code", "opsagent tools new NAME"), ".");
}

export function runList(runs) {
  const row = (run) =>
    h("li", h("a", { href: `#/runs/${run.id}`, title: run.question },
      h(`i.dot.${toneOf(standing(run))}`),
      h("span.question", run.question),
      h("span.muted", `${standing(run)} · ${ago(run.started)}`)));
  return runs.length ? h("ul.runs", runs.map(row)) : empty("No runs yet", "Each question gets a link that you can share.");
}
