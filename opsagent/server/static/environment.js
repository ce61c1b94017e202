// The environment that this tab has picked, where the config has several. None means all of them.

import { h } from "./dom.js";

const KEY = "opsagent.environment";
let known = [];

export const environment = () => known.find((name) => name === sessionStorage.getItem(KEY));

export const inEnvironment = (path) =>
  environment() ? `${path}${path.includes("?") ? "&" : "?"}environment=${encodeURIComponent(environment())}` : path;

export const environmentBadge = (name) => name && h("span.pill.environment", { title: "Environment" }, name);

/** Picking starts the page afresh, so that nothing of another environment is left on it. */
export function environmentPicker({ environments = [], environment: fixed }) {
  known = environments;
  if (!known.length) return environmentBadge(fixed) || "";
  const change = () => (sessionStorage.setItem(KEY, select.value), location.reload());
  const select = h("select", { "aria-label": "Environment", change },
    h("option", { value: "" }, "All environments"), known.map((name) => h("option", { value: name }, name)));
  select.value = environment() ?? "";
  return select;
}
