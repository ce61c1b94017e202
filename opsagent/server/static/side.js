// The side bar: sections with their counts, past runs, the model's name and the theme switch.

import { byId, h } from "./dom.js";
import { feeds } from "./feeds.js";
import { runList } from "./lists.js";
import { icon } from "./widgets.js";

const THEME = "opsagent.theme";

function count(feed, measure, tone) {
  const element = h("span");
  return feed.watch(element, ({ data, error }) => {
    element.textContent = error ? "?" : (data && measure(data)) || "";
    element.className = `count ${error ? "warn" : tone}`;
  });
}

export function markCurrent() {
  for (const link of document.querySelectorAll("#nav a, #recent a")) {
    link.ariaCurrent = link.hash === (location.hash || "#/") ? "page" : null;
  }
}

export function drawSide() {
  const link = (section, symbol, text, badge) => h("a", { href: `#/${section}` }, icon(symbol), text, badge);
  const failing = ({ checks }) => checks.filter(({ status }) => status && status !== "ok").length;
  byId("nav").append(
    link("", "plus", "Ask"),
    link("alerts", "bell", "Alerts", count(feeds.alerts, ({ firing }) => firing.length, "bad")),
    link("checks", "check", "Checks", count(feeds.checks, failing, "warn")),
    link("tools", "tools", "Tools"),
    link("runs", "clock", "Runs"));
  byId("recent").append(feeds.runs.view(runList));
  feeds.runs.watch(byId("recent"), markCurrent);
  feeds.info.watch(byId("model"), ({ data }) => (byId("model").textContent = data?.model ?? ""));

  const { style } = document.documentElement;
  style.colorScheme = localStorage.getItem(THEME) ?? "";
  byId("theme").append(icon("theme"));
  byId("theme").addEventListener("click", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const chosen = (style.colorScheme || system) === "dark" ? "light" : "dark";
    // Switching back to the system's theme follows the system again.
    style.colorScheme = chosen === system ? "" : chosen;
    localStorage.setItem(THEME, style.colorScheme);
  });
}
