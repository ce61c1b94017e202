// An answer's text as nodes: code and bold are styled, unverified figures marked. Links and images stay text.

import { h } from "./dom.js";

const MARKUP = /(^```.*\n[^]*?\n```$|`[^`\n]+`|(?<![\w*])\*\*[^*\n]+\*\*(?![\w*]))/m;

function marked(text, figures) {
  if (!figures.length) return [text];
  const choices = figures.toSorted((a, b) => b.length - a.length).map((figure) => figure.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
  return text.split(new RegExp(`(?<![\\d.])(${choices.join("|")})(?!\\.?\\d)`))
    .map((piece, n) => (n % 2 ? h("mark", { title: "No tool showed this figure" }, piece) : piece));
}

export function prose(text, unverified) {
  return h("div.prose", text.split(MARKUP).map((piece, n) => {
    if (n % 2 === 0) return marked(piece, unverified);
    if (piece.startsWith("```")) return h("pre", marked(piece.split("\n").slice(1, -1).join("\n"), unverified));
    return piece.startsWith("`")
      ? h("code", marked(piece.slice(1, -1), unverified))
      : h("strong", marked(piece.slice(2, -2), unverified));
  }));
}
