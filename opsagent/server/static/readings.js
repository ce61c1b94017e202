// What tools return as data: readings as a table, and findings as objects with causes.

import { h } from "./dom.js";
import { amount, size, when, words } from "./format.js";
import { command, pill } from "./widgets.js";

const FIRST_ROWS = 6;
const SHORT_COMMAND = 80;
const NAMED_AFFECTED = 5;
const ROLE_TONES = { cause: "bad", symptom: "warn", change: "info" };

/** `reveal(n)` shows the row of the nth reading, and returns it. */
export function readingsTable(readings) {
  const [first] = readings;
  const subjects = readings.some(({ subject }) => subject !== first.subject);
  const measured = (time) => (time ? when(time) : "time not stated");
  const row = ({ subject, quantity, value, unit, statistic, time }) =>
    h("tr", { tabindex: -1 },
      subjects && h("td", subject),
      h("td", words(quantity), h("span.muted",
        statistic !== "now" && statistic !== "count" && ` ${statistic}`,
        measured(time) !== measured(first.time) && ` · ${measured(time)}`)),
      h("td.value", amount(value, unit), unit === "bytes" && value >= 1024 && h("span.muted", ` (${size(value, 1024)})`)));
  const body = h("tbody", readings.slice(0, FIRST_ROWS).map(row));
  const more = h("button.link", { click: () => reveal(0) }, `Show all ${readings.length} readings`);
  more.hidden = readings.length <= FIRST_ROWS;

  function reveal(n) {
    body.append(...readings.slice(body.children.length).map(row));
    more.hidden = true;
    return body.children[n];
  }

  const shared = [!subjects && first.subject, first.time && `Measured ${when(first.time)}`].filter(Boolean).join(" · ");
  const heads = [subjects && "Subject", "Reading", "Value"].filter(Boolean);
  const element = h("div.readings",
    h("table", shared && h("caption", shared), h("thead", h("tr", heads.map((text) => h("th", { scope: "col" }, text)))), body),
    more);
  return { element, reveal: (n) => body.children[n] ?? reveal(n) };
}

export function object({ kind, namespace, name, entity }) {
  const holder = !namespace && entity?.within;
  return h("span.object", h("i", `${kind} `), namespace ? `${namespace}/${name}` : name, holder && [h("i", ` · ${holder.kind} `), holder.name]);
}

/** A summary that is in `said` already is not said again. */
export function finding(found, said = "") {
  const { name, cause, role, summary, time, evidence, confirm } = found;
  const affected = found.affected.filter((one) => one !== name);
  const others = affected.length > NAMED_AFFECTED ? ` and ${affected.length - NAMED_AFFECTED} more` : "";
  return h("div.finding",
    h("div.title", object(found), pill(words(cause), ROLE_TONES[role]), time && h("time.muted", { datetime: time }, `since ${when(time)}`)),
    !said.includes(summary) && h("p.summary", summary),
    evidence.length > 0 && h("ul.quotes", evidence.map((line) => h("li", line))),
    affected.length > 0 && h("p.muted", `Affects ${affected.slice(0, NAMED_AFFECTED).join(", ")}${others}`),
    confirm && (confirm.length > SHORT_COMMAND ? h("details", h("summary", "Confirm it"), command(confirm)) : command(confirm)));
}

export const findings = (all, said) => all.length > 0 && h("ul.findings", all.map((one) => h("li", finding(one, said))));
