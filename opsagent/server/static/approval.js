// Asking for a person's yes: the box in a run, and the banner that points to it from every screen.

import { post } from "./api.js";
import { h } from "./dom.js";
import { feeds } from "./feeds.js";
import { asLines, asText, when } from "./format.js";
import { failure, icon } from "./widgets.js";

// Longer than a double click, so that a click meant for one call cannot land on the next.
const READING_MS = 1000;

export function call({ tool, params }) {
  const pairs = Object.entries(typeof params === "string" ? { input: params } : params);
  return h("div.call", h("b", tool), pairs.map(([name, value]) => h("span.param", h("i", `${name} `), asText(value))));
}

/** Shows the arguments as they will run, defaults included. Its buttons work once it has been on screen. */
export function approvalBox(approval) {
  const decide = (approve) => async () => {
    box.disabled = true;
    try {
      await post(`approvals/${approval.id}`, { approve });
    } catch (error) {
      box.disabled = false;
      problem.replaceChildren(failure(error));
    }
    feeds.approvals.refresh();
  };
  const button = (selector, text, approve) => h(selector, { disabled: "", click: decide(approve) }, text);
  const buttons = [button("button.primary", "Approve", true), button("button", "Deny", false)];
  const [shown, problem] = [call(approval), h("div.stack")];
  const box = h("fieldset.approval", { tabindex: -1, "aria-label": "Approval" },
    h("strong", "This call changes things. Run it?"),
    approval.preview && h("pre.preview", asLines(approval.preview)),
    shown,
    h("div.actions", buttons, h("span.muted", `Lapses ${when(approval.expires)}`)),
    problem);

  let reading;
  const observer = new IntersectionObserver((entries) => {
    clearTimeout(reading);
    if (!entries.at(-1).isIntersecting) return;
    reading = setTimeout(() => {
      observer.disconnect();
      for (const one of buttons) one.disabled = false;
    }, READING_MS);
  });
  observer.observe(shown);
  return box;
}

export function approvalBanner(element, changed) {
  feeds.approvals.watch(element, ({ data = [] }) => {
    element.replaceChildren(...data.map(({ run, tool, question }) =>
      h("a.waiting", { href: `#/runs/${run}` }, icon("warn"),
        h("span", h("b", "Approval needed: "), h("code", tool), ` · ${question}`), h("b", "Review"))));
    changed();
  });
}
