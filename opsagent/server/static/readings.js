// What tools return as data: readings as a table, and findings as objects with causes.

import { h } from "./dom.js";
import { amount, size, when, words } from "./format.js";
import { command, pill } from "./widgets.js";

const FIRST_ROWS = 6;
const NAMED_AFFECTED = 5;
const ROLE_TONES = { cause: "bad", symptom: "warn", change: "info" };

/** Each row has its reading's place as `data-reading`. `reveal(n)` shows that row, and returns it. */
export function readingsTable(readings) {
  const differing = (key) => new Set(readings.map((one) => one[key])).size > 1;
  const [subjects, times] = [differing("subject"), differing("time")];
  const row = ({ subject, quantity, value, unit, statistic, time }) =>
    h("tr", { tabindex: -1 },
      subjects && h("td.subject", subject),
      h("td", words(quantity), statistic !== "now" && h("span.muted", ` ${statistic}`)),
      h("td.value", amount(value, unit), unit === "bytes" && value >= 1024 && h("span.muted", ` (${size(value, 1024)})`)),
      times && h("td.muted.time", time && when(time)));
  const body = h("tbody", readings.slice(0, FIRST_ROWS).map(row));
  const more = h("button.link", { click: () => reveal(0) }, `Show all ${readings.length} readings`);
  more.hidden = readings.length <= FIRST_ROWS;

  function reveal(n) {
    body.append(...readings.slice(body.children.length).map(row));
    more.hidden = true;
    return body.children[n];
  }

  const [{ subject, time }] = readings;
  const shared = [!subjects && subject, !times && time && when(time)].filter(Boolean).join(" · ");
  const heads = [subjects && "Subject", "Reading", "Value", times && "Measured"].filter(Boolean);
  const element = h("div.readings",
    h("table", shared && h("caption", shared), h("thead", h("tr", heads.map((text) => h("th", { scope: "col" }, text)))), body),
    more);
  return { element, reveal: (n) => body.children[n] ?? reveal(n) };
}

export function object({ kind, namespace, name, entity }) {
  const holder = namespace ?? entity?.within?.name;
  return h("span.object", h("i", `${kind} `), namespace ? `${namespace}/${name}` : [name, holder].filter(Boolean).join(" on "));
}

export function finding(found) {
  const { cause, role, summary, time, evidence, affected, confirm } = found;
  const others = affected.length > NAMED_AFFECTED ? ` and ${affected.length - NAMED_AFFECTED} more` : "";
  return h("div.finding",
    h("div.title", object(found), pill(words(cause), ROLE_TONES[role]), time && h("time.muted", { datetime: time }, `since ${when(time)}`)),
    h("p.summary", summary),
    evidence.length > 0 && h("ul.quotes", evidence.map((line) => h("li", line))),
    affected.length > 0 && h("p.muted", `Affects ${affected.slice(0, NAMED_AFFECTED).join(", ")}${others}`),
    confirm && command(confirm));
}

export const findings = (all) => all.length > 0 && h("ul.findings", all.map((one) => h("li", finding(one))));
