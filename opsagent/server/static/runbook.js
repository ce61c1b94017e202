// A runbook, from the tree that the server makes of its Markdown. Only the elements named here are ever built.

import { get } from "./api.js";
import { h } from "./dom.js";
import { asLines } from "./format.js";
import { command, failure, skeleton } from "./widgets.js";

const TAGS = new Set("p ul ol li blockquote strong em s code br hr table thead tbody tr th td".split(" "));

/** Only a command can be copied. From a session with prompts and output, what was typed is offered apart. */
export function code(text, typed) {
  if (typed === text) return command(text);
  return h("div.stack", h("pre.detail", { tabindex: 0 }, asLines(text)), typed && command(typed));
}

function build(node) {
  if (typeof node === "string") return node;
  const { tag, href, anchor, start } = node;
  if (tag === "pre") return code(node.children.join(""), node.command);
  const children = node.children.map(build);
  if (anchor !== undefined) return h(tag <= "h2" ? "h3" : "h4", { "data-anchor": anchor, tabindex: -1 }, children);
  if (href?.startsWith("#/runbooks/")) return h("a", { href }, children);
  if (/^(https?|mailto):/i.test(href)) return h("a", { href, target: "_blank", rel: "noopener noreferrer" }, children);
  return h(TAGS.has(tag) ? tag : "span", { start }, children);
}

/** The file as it is now. `stored` is what a step kept of it, for when the file has gone. */
export function runbook({ path = "", title = "", anchor, stored }) {
  const element = h("div.runbook", skeleton());
  get(`runbook?${new URLSearchParams({ path, title })}`).then((found) => {
    element.replaceChildren(...found.nodes.map(build), h("p.muted.file", found.path));
    if (anchor) element.querySelector(`[data-anchor="${CSS.escape(anchor.toLowerCase())}"]`)?.focus();
  }, (error) => element.replaceChildren(failure(error), stored ? h("pre.detail", { tabindex: 0 }, stored) : ""));
  return element;
}
