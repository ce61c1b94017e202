// The lists of alerts, checks, tools and past runs.

import { suggest } from "./composer.js";
import { h } from "./dom.js";
import { feeds } from "./feeds.js";
import { ago, plural, standing, when } from "./format.js";
import { empty, notice, pill, toneOf } from "./widgets.js";

const NAMED_INSTANCES = 4;
const TONE_ORDER = ["bad", "warn", "good", "plain"];
const CHECK_STATES = { stopped: "stopped running", never_ran: "not run yet", broken: "broken" };

const time = (moment, prefix = "") =>
  moment && h("time.muted", { datetime: moment, title: when(moment) }, prefix + ago(moment));

/** The first `limit` rows, and a link to the rest. */
function rows(items, row, limit, section) {
  const more = items.length > limit && h("li", h("a", { href: `#/${section}` }, `Show all ${items.length}`));
  return h("ul.card.rows", items.slice(0, limit).map(row), more);
}

/** A link to the newest investigation, if there is one, and the button that starts another. */
function looking(name, investigation, start) {
  const { id, status, started } = investigation ?? {};
  const text = { running: "Being investigated", answered: "Investigated", incomplete: "Partly investigated", error: "Investigation failed" }[status];
  return h("div.actions",
    id && h("a", { href: `#/runs/${id}`, title: when(started) }, status === "running" ? text : `${text} ${ago(started)}`),
    start && h("button", { "aria-label": `Investigate ${name}`, click: start }, "Investigate"));
}

export const alertTone = ({ rank }) => ["bad", "bad", "warn"][rank] ?? "plain";

function alertRow(alert, investigate) {
  const { name, severity, summary, started, ended, count, instances, investigation } = alert;
  const others = instances.length > NAMED_INSTANCES ? ` and ${instances.length - NAMED_INSTANCES} more` : "";
  const where = [count > 1 && plural(count, "alert"), instances.slice(0, NAMED_INSTANCES).join(", ") + others];
  return h("li",
    h("div.what",
      h("div.title", h("b", name), ended ? pill("resolved") : pill(severity || "firing", alertTone(alert)), time(started, "began "), time(ended, "ended ")),
      summary && h("p", summary),
      h("p.muted", where.filter(Boolean).join(" · "))),
    investigate && looking(name, investigation, () => investigate({ alert: name }, name)));
}

export function alertList({ source, firing, muted, warnings }, investigate, limit = Infinity) {
  if (!source) return empty("Alerts are not set up", "Set ", h("code", "alertmanager.url"), " or ", h("code", "prometheus.url"), " in config.yaml.");
  const [trouble, heartbeats] = [false, true].map((wanted) => firing.filter(({ heartbeat }) => heartbeat === wanted));
  return h("div.stack",
    warnings.map((warning) => notice("warn", warning)),
    trouble.length ? rows(trouble, (alert) => alertRow(alert, investigate), limit, "alerts") : empty("Nothing is firing", `According to ${source}.`),
    muted > 0 && h("p.muted", `Silenced or inhibited: ${plural(muted, "alert")}.`),
    heartbeats.length > 0 && h("p.muted", `Always firing, to show that alerting works: ${heartbeats.map(({ name }) => name).join(", ")}.`));
}

/** An investigation goes by an alert's name, so while that name is firing again it is about the new firing. */
export function resolvedList(alerts, investigate) {
  const element = h("section");
  return feeds.alerts.watch(element, ({ data }) => {
    const row = (alert) => alertRow(alert, !data?.firing.some(({ name }) => name === alert.name) && investigate);
    element.replaceChildren(...(alerts.length ? [h("h2.label", "Resolved in the last day"), rows(alerts, row, Infinity)] : []));
  });
}

export function checkTone({ status, state, needs_attention: needed }) {
  if (!needed) return toneOf(status);
  return status === "critical" || state === "broken" ? "bad" : "warn";
}

export function checkList({ checks }, investigate, limit = Infinity) {
  const place = (check) => TONE_ORDER.indexOf(checkTone(check));
  const row = (check) => {
    const { name, status, state, summary, checked, run, investigation } = check;
    const failing = status === "warning" || status === "critical";
    return h("li",
      h("div.what",
        h("div.title", h("b", name), pill(CHECK_STATES[state] ?? status, checkTone(check)), time(checked, "checked ")),
        summary && h("p", summary, run && [" ", h("a", { href: `#/runs/${run}` }, "See its run")])),
      (failing || investigation) && looking(name, investigation, failing && (() => investigate({ check: name }, name))));
  };
  return checks.length
    ? rows(checks.toSorted((a, b) => place(a) - place(b)), row, limit, "checks")
    : empty("No checks yet", "Add a file to ", h("code", "checks.d"), ", and run ", h("code", "opsagent check"), " from cron.");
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

export const runRows = (runs, dated) =>
  h("ul.runs", runs.map((run) =>
    h("li", h("a", { href: `#/runs/${run.id}`, title: run.question },
      h(`i.dot.${toneOf(standing(run))}`),
      h("span.question", run.question),
      h("span.muted", [standing(run), dated && run.kind, (dated ? when : ago)(run.started)].filter(Boolean).join(" · "))))));

export const runList = (runs) => (runs.length ? runRows(runs) : empty("No runs yet", "Each question gets a link that you can share."));
