// The lists of alerts, checks, tools and past runs.

import { suggest } from "./composer.js";
import { h } from "./dom.js";
import { environmentBadge } from "./environment.js";
import { ago, plural, standing, when } from "./format.js";
import { remember } from "./place.js";
import { empty, notice, pill, toneOf } from "./widgets.js";

const FIRINGS_PER_NAME = 5;
const TONE_ORDER = ["bad", "warn", "good", "plain"];
const CHECK_STATES = { stopped: "stopped running", never_ran: "not run yet", broken: "broken" };

const time = (moment, prefix = "") =>
  moment && h("time.muted", { datetime: moment, title: when(moment) }, prefix + ago(moment));

/** The first `limit` rows, and a link to the rest. */
function rows(items, row, limit, section) {
  const more = items.length > limit && h("li", h("a", { href: `#/${section}` }, `Show all ${items.length}`));
  return h("ul.card.rows", items.slice(0, limit).map(row), more);
}

/** Fills the list with the `first` items, and a button for the rest. Under `key` it stays open when it is drawn again. */
export function folded(list, items, row, first, key) {
  const isOpen = history.state?.[key] || items.length <= first + 1;
  function click() {
    remember({ [key]: true });
    more.replaceWith(...items.slice(first).map(row));
  }
  const more = h("li.more", h("button.link", { click, "aria-label": `Show all ${items.length}: ${key}` }, `Show all ${items.length}`));
  list.append(...items.slice(0, isOpen ? Infinity : first).map(row), isOpen ? "" : more);
  return list;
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

/** One firing. Where its name has others, what it is about tells it from them. */
function alertRow({ name, count, environment }, firing, investigate) {
  const { id, subjects, labels, severity, summary, started, ended, investigation } = firing;
  const where = [...new Set(subjects.map((subject) => subject.name)), ...Object.entries(labels).map((pair) => pair.join("="))];
  const title = count > 1 && where.length ? `${name} for ${where.join(", ")}` : name;
  return h("li",
    h("div.what",
      h("div.title", h("b", name), where.length > 0 && h("code.where", where.join(" · ")), environmentBadge(environment),
        ended ? pill("resolved") : pill(severity || "firing", alertTone(firing))),
      summary && h("p", summary),
      h("p.dates", time(started, "began "), time(ended, "ended "))),
    looking(title, investigation, () => investigate({ alert: name, firing: id, environment }, title)));
}

/** A storm under one name is folded, so that it cannot bury the other names. */
function firingRows(groups, investigate, limit) {
  if (limit < Infinity) {
    const firings = groups.flatMap((group) => group.firings.map((firing, n) => ({ group, firing, n })));
    const fairly = firings.toSorted((a, b) => a.firing.rank - b.firing.rank || a.n - b.n);
    return rows(fairly, ({ group, firing }) => alertRow(group, firing, investigate), limit, "alerts");
  }
  const list = h("ul.card.rows");
  for (const group of groups) {
    const { name, count, firings, environment } = group;
    folded(list, firings, (firing) => alertRow(group, firing, investigate), FIRINGS_PER_NAME, [name, environment].filter(Boolean).join(" in "));
    if (count > firings.length) list.append(h("li.more.muted", `${name} has ${plural(count - firings.length, "more alert")}, not listed.`));
  }
  return list;
}

export function alertList({ source, firing, muted, warnings }, investigate, limit = Infinity) {
  if (!source) return empty("Alerts are not set up", "Set ", h("code", "alertmanager.url"), " or ", h("code", "prometheus.url"), " in config.yaml.");
  const [trouble, heartbeats] = [false, true].map((wanted) => firing.filter(({ heartbeat }) => heartbeat === wanted));
  return h("div.stack",
    warnings.map((warning) => notice("warn", warning)),
    trouble.length ? firingRows(trouble, investigate, limit) : empty(warnings.length ? "No alert was seen" : "Nothing is firing", `According to ${source}.`),
    muted > 0 && h("p.muted", `Silenced or inhibited: ${plural(muted, "alert")}.`),
    heartbeats.length > 0 && h("p.muted", `Always firing, to show that alerting works: ${heartbeats.map(({ name }) => name).join(", ")}.`));
}

export const resolvedList = (groups, investigate) =>
  h("section", groups.length > 0 && [h("h2.label", "Resolved in the last day"), firingRows(groups, investigate, Infinity)]);

/** A check that has stopped or broken has not got better by that. */
const lastFound = ({ status, state, last_status: last }) => (state === "current" ? status : last);

export function checkTone(check) {
  if (!check.needs_attention) return toneOf(check.status);
  return lastFound(check) === "critical" || check.state === "broken" ? "bad" : "warn";
}

export function checkList({ checks }, investigate, limit = Infinity) {
  const place = (check) => TONE_ORDER.indexOf(checkTone(check));
  const row = (check) => {
    const { name, status, state, summary, checked, run, investigation } = check;
    const failing = ["warning", "critical"].includes(lastFound(check));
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
      h("span.muted", [standing(run), run.environment, dated && run.kind, (dated ? when : ago)(run.started)].filter(Boolean).join(" · "))))));

export const runList = (runs) => (runs.length ? runRows(runs) : empty("No runs yet", "Each question gets a link that you can share."));
