// An answer's text as nodes: code and bold are styled, and figures marked or linked. Links and images stay text.

import { h } from "./dom.js";

const MARKUP = /(^```.*\n[^]*?\n```$|`[^`\n]+`|(?<![\w*])\*\*[^*\n]+\*\*(?![\w*]))/m;

function marked(text, figures) {
  if (!figures.length) return [text];
  const choices = figures.toSorted((a, b) => b.length - a.length).map((figure) => figure.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
  return text.split(new RegExp(`(?<![\\d.])(${choices.join("|")})(?!\\.?\\d)`))
    .map((piece, n) => (n % 2 ? h("mark", { title: "No tool showed this figure" }, piece) : piece));
}

/** Each of `links` has a figure's `start` and `end`, counted in characters, and what a `click` on it does. */
export function prose(text, unverified = [], links = []) {
  const offset = (count) => [...text].slice(0, count).join("").length;
  const spans = links.map(({ start, end, click }) => ({ start: offset(start), end: offset(end), click }));

  function between(from, to) {
    const nodes = [];
    for (const { start, end, click } of spans.toSorted((a, b) => a.start - b.start)) {
      if (start < from || end > to) continue;
      const link = h("button.figure", { click, title: "Show the reading" }, text.slice(start, end));
      nodes.push(...marked(text.slice(from, start), unverified), link);
      from = end;
    }
    return [...nodes, ...marked(text.slice(from, to), unverified)];
  }

  let end = 0;
  return h("div.prose", text.split(MARKUP).map((piece, n) => {
    const start = end;
    end += piece.length;
    if (n % 2 === 0) return between(start, end);
    if (piece.startsWith("```")) return h("pre", between(start + piece.indexOf("\n") + 1, end - 4));
    return piece.startsWith("`") ? h("code", between(start + 1, end - 1)) : h("strong", between(start + 2, end - 2));
  }));
}
