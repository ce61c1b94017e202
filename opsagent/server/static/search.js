// Past runs, by words, status and date, a page at a time. The search is kept in the address, and its length in the history.

import { get } from "./api.js";
import { h } from "./dom.js";
import { Feed } from "./feeds.js";
import { runRows } from "./lists.js";
import { remember } from "./place.js";
import { empty } from "./widgets.js";

const PAGE = 40;
const MOST_AT_ONCE = 500;
const TYPING_MS = 200;
const STATUSES = ["answered", "incomplete", "error", "running"];

async function newest(query, count) {
  const runs = [];
  for (let full = true; full && runs.length < count; ) {
    const limit = Math.min(count - runs.length, MOST_AT_ONCE);
    const found = await get(`runs?${query}&summary=true&limit=${limit}&before=${runs.at(-1)?.id ?? ""}`);
    runs.push(...found);
    full = found.length === limit;
  }
  return runs;
}

export function runSearch(given) {
  const field = (text, control) => h("label", h("span.label", text), control);
  const form = h("form.search", { role: "search", submit: (event) => (event.preventDefault(), search()), input: search },
    field("Search", h("input", { type: "search", name: "q", maxlength: 200, placeholder: "A host, an alert, any words" })),
    field("Status", h("select", { name: "status" }, h("option", { value: "" }, "any"), STATUSES.map((status) => h("option", status)))),
    field("From", h("input", { type: "date", name: "since" })),
    field("To", h("input", { type: "date", name: "until" })));
  for (const control of form.elements) control.value = given.get(control.name) ?? "";
  const typed = () => new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  let length = history.state?.length ?? PAGE;
  let typing;

  const found = new Feed(async () => {
    const [query, shown] = [typed(), length];
    if (query.has("until")) query.set("until", `${query.get("until")}T23:59:59.999`);
    const runs = await newest(query, shown + 1);
    return { runs: runs.slice(0, shown), more: runs.length > shown, filtered: query.size > 0 };
  }, "runs");

  function search() {
    length = PAGE;
    history.replaceState(null, "", `#/runs${typed().size ? `?${typed()}` : ""}`);
    clearTimeout(typing);
    typing = setTimeout(found.refresh, TYPING_MS);
  }

  async function older() {
    remember({ length: (length += PAGE) });
    await found.refresh();
    results.querySelectorAll("a")[length - PAGE]?.focus();
  }

  const results = found.view(({ runs, more, filtered }) =>
    h("div.stack",
      runs.length ? runRows(runs, true) : empty(filtered ? "No run matches" : "No runs yet", "Runs from this page, the API and the command line are kept."),
      more && h("button", { click: older }, "Show older runs")));
  return h("div.stack", form, results);
}
