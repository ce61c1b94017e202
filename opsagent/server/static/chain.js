// An investigation as a picture: the chain from the cause to the symptom, on the map and link by link.

import { chart, period } from "./chart.js";
import { h } from "./dom.js";
import { when } from "./format.js";
import { graph, legend } from "./graph.js";
import { object } from "./readings.js";

const MOST_NEIGHBOURS = 6;
const TONES = { cause: "bad", effect: "warn", symptom: "warn" };

const lineage = (entity) => (entity ? [...lineage(entity.within), entity] : []);

/** The thing on the map that a finding is about, though it may name only a part, such as a session or a mount. */
function thingOf({ entity, name }, onMap) {
  const holders = lineage(entity).filter(({ kind }) => kind !== "environment" && kind !== "namespace");
  return (holders.find((holder) => onMap.has(holder.name)) ?? holders[0])?.name ?? name;
}

export function chainPicture({ chain, cause, symptom, charts, links }) {
  if (!chain?.length) return null;
  const onMap = new Set((links ?? []).flatMap(({ from, to }) => [from, to]));
  const steps = chain.map((finding, n) => {
    const isSymptom = symptom && (finding.summary === symptom.summary || n === chain.length - 1);
    const role = cause && n === 0 ? "cause" : isSymptom ? "symptom" : "effect";
    return { finding, role, number: n + 1, thing: thingOf(finding, onMap), series: charts?.[n]?.points.length > 1 && charts[n] };
  });
  const shared = period(steps.map(({ series }) => series).filter(Boolean));
  for (const step of steps) step.card = card(step, shared);
  return h("section.card.chain",
    h("header", h("h2.label", cause ? "From cause to symptom" : "What was seen"), onMap.size > 0 && legend(links)),
    onMap.size > 0 && map(steps, links),
    h("ol.links", steps.map((step) => step.card)));
}

function card({ finding, role, number, series }, shared) {
  const { time, summary } = finding;
  return h("li", { "data-tone": TONES[role], tabindex: -1 },
    h("span.order", `${number}`),
    h("div.told", h("div.title", object(finding), time && h("time.muted", { datetime: time }, when(time))), h("p", summary)),
    series && chart(series, time ? new Date(time) / 1000 : undefined, shared));
}

/** Neighbours are drawn plain: the report does not say that they are healthy. */
function map(steps, links) {
  const onChain = Map.groupBy(steps, ({ thing }) => thing);
  const touching = links.filter(({ from, to }) => onChain.has(from) || onChain.has(to));
  const others = touching.toSorted((a, b) => (a.kind !== "calls") - (b.kind !== "calls")).flatMap(({ from, to }) => [from, to]);
  const neighbours = [...new Set(others)].filter((name) => !onChain.has(name)).slice(0, MOST_NEIGHBOURS);
  const nodes = [
    ...[...onChain].map(([name, own]) => ({
      id: name,
      element: h("button.node.on-chain", { "data-tone": TONES[own[0].role], title: name, click: () => own[0].card.focus() },
        h("i.order", `${own[0].number}`), h("b", name), h("span", [...new Set(own.map(({ role }) => role))].filter((role) => role !== "effect").join(" and ") || "affected")),
    })),
    ...neighbours.map((name) => ({ id: name, element: h("div.node.aside", { title: name }, h("b", name)) })),
  ];
  // From what is depended on to what depends on it, so that it reads from the cause on the left.
  const edges = touching.map(({ from, to, kind }) => {
    const isOnChain = onChain.has(from) && onChain.has(to);
    return { from, to, weight: isOnChain ? 8 : 1, classes: [kind === "calls" ? "calls" : "runs_on", ...(isOnChain ? ["hot"] : [])] };
  });
  return graph(nodes, edges, "The chain on the map", "RL");
}
