// Past runs, by words, status and date, a page at a time. The search is kept in the address.

import { get } from "./api.js";
import { h } from "./dom.js";
import { runRows } from "./lists.js";
import { empty, failure, skeleton } from "./widgets.js";

const PAGE = 40;
const TYPING_MS = 200;
const STATUSES = ["answered", "incomplete", "error", "running"];

export function runSearch(given) {
  const field = (text, control) => h("label", h("span.label", text), control);
  const form = h("form.search", { role: "search", submit: (event) => (event.preventDefault(), search()), input: soon },
    field("Search", h("input", { type: "search", name: "q", maxlength: 200, placeholder: "A host, an alert, any words" })),
    field("Status", h("select", { name: "status" }, h("option", { value: "" }, "any"), STATUSES.map((one) => h("option", one)))),
    field("From", h("input", { type: "date", name: "since" })),
    field("To", h("input", { type: "date", name: "until" })));
  for (const control of form.elements) control.value = given.get(control.name) ?? "";
  const results = h("div.stack", { "aria-live": "polite" }, skeleton());
  let typing, newest;

  function soon() {
    clearTimeout(typing);
    typing = setTimeout(search, TYPING_MS);
  }

  async function search(shown = []) {
    const query = (newest = new URLSearchParams([...new FormData(form)].filter(([, value]) => value)));
    if (form.isConnected) history.replaceState(null, "", `#/runs${query.size ? `?${query}` : ""}`);
    if (query.has("until")) query.set("until", `${query.get("until")}T23:59:59.999`);
    try {
      const found = await get(`runs?${query}&summary=true&limit=${PAGE + 1}&before=${shown.at(-1)?.id ?? ""}`);
      if (query !== newest) return;
      const runs = [...shown, ...found.slice(0, PAGE)];
      results.replaceChildren(
        runs.length ? runRows(runs, true) : empty(query.size ? "No run matches" : "No runs yet", "Runs from this page, the API and the command line are kept."),
        found.length > PAGE ? h("button", { click: () => search(runs) }, "Show older runs") : "");
      if (shown.length) results.querySelectorAll("a")[shown.length]?.focus();
    } catch (error) {
      if (query === newest) results.replaceChildren(failure(error, () => search(shown)));
    }
  }

  search();
  return h("div.stack", form, results);
}
