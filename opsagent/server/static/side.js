// The side bar: sections with their counts, past runs, the model's name, the theme switch and sign-out.

import { byId, h } from "./dom.js";
import { environmentPicker } from "./environment.js";
import { feeds } from "./feeds.js";
import { useZone } from "./format.js";
import { alertTone, checkTone, runList } from "./lists.js";
import { signOut, token } from "./token.js";
import { icon } from "./widgets.js";

const THEME = "opsagent.theme";

/** `tones(data)` has one for each thing that needs attention. The badge takes the worst. */
function count(feed, tones) {
  const element = h("span");
  return feed.watch(element, ({ data, error }) => {
    const found = data ? tones(data) : [];
    element.textContent = error ? "?" : found.length || "";
    element.className = `count ${found.includes("bad") ? "bad" : "warn"}`;
  });
}

export function markCurrent() {
  for (const link of document.querySelectorAll("#nav a, #recent a")) {
    link.ariaCurrent = link.hash === (location.hash.split("?")[0] || "#/") ? "page" : null;
  }
}

export function drawSide() {
  const picker = byId("environment");
  feeds.info.watch(picker, ({ data }) => data && !picker.firstChild && picker.append(environmentPicker(data)));
  const link = (section, symbol, text, badge) => h("a", { href: `#/${section}` }, icon(symbol), text, badge);
  const firing = (alerts) => alerts.firing.flatMap(({ heartbeat, firings }) => (heartbeat ? [] : firings.map(alertTone)));
  const failing = ({ checks }) => checks.filter((check) => check.needs_attention).map(checkTone);
  byId("nav").append(
    link("", "plus", "Ask"),
    link("alerts", "bell", "Alerts", count(feeds.alerts, firing)),
    link("checks", "check", "Checks", count(feeds.checks, failing)),
    link("system", "system", "System"),
    link("brief", "brief", "Brief"),
    link("tools", "tools", "Tools"),
    link("runs", "clock", "Runs"));
  byId("recent").append(feeds.runs.view(runList));
  feeds.runs.watch(byId("recent"), markCurrent);
  const model = byId("model");
  feeds.info.watch(model, ({ data }) => data && model.replaceChildren(data.model, h("br"), `Times in ${useZone(data)}`));

  byId("sign-out").hidden = !token();
  byId("sign-out").append(icon("leave"));
  byId("sign-out").addEventListener("click", signOut);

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
