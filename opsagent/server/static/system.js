// The System view: the map, with each thing's health. What has not been read is never shown as healthy.

import { suggest } from "./composer.js";
import { h, redraw } from "./dom.js";
import { environmentBadge } from "./environment.js";
import { feedOf } from "./feeds.js";
import { plural } from "./format.js";
import { graph, legend } from "./graph.js";
import { remember } from "./place.js";
import { empty, failure, notice, pill, skeleton } from "./widgets.js";

/** Worst first. */
const STATES = {
  trouble: { text: "in trouble", tone: "bad" },
  unread: { text: "not read", tone: "plain" },
  partial: { text: "partly read", tone: "warn" },
  ok: { text: "healthy", tone: "good" },
};
const KINDS = { service: "Services", host: "Hosts", endpoint: "Probed endpoints", exporter: "Exporters" };
/** More than these make a tangle, so a larger system is drawn a neighbourhood at a time. */
const [MOST_NODES, MOST_EDGES, MOST_NEIGHBOURS] = [26, 60, 10];
const FIRST_TILES = 24;

const idOf = (environment, kind, name) => JSON.stringify([environment ?? null, kind, name]);
const severity = ({ state }) => Object.keys(STATES).indexOf(state);

/** The whole things, worst first, each with its health, parts and links. */
function assemble(map, health) {
  const things = new Map();
  for (const thing of map.things.filter(({ within }) => !within)) {
    const id = idOf(thing.environment, thing.kind, thing.name);
    things.set(id, { ...thing, id, state: "unread", figures: [], problems: [], gaps: [], links: [], parts: [] });
  }
  const named = (environment, name, kinds = Object.keys(KINDS)) => kinds.map((kind) => things.get(idOf(environment, kind, name))).find(Boolean);
  for (const { environment, kind, name, ...found } of health?.things ?? []) Object.assign(named(environment, name, [kind]) ?? {}, found);
  for (const part of map.things) if (part.within) named(part.environment, part.within)?.parts.push(part.name);
  const warnings = [...map.warnings, ...(health?.warnings ?? [])];
  for (const { environment, name, why } of map.gaps) {
    const thing = named(environment, name);
    if (!thing) warnings.push(`${name}: ${why}.`);
    else if (!thing.gaps.length && thing.state !== "ok") thing.gaps = [`${name}: ${why}.`];
  }
  const edges = [];
  for (const { environment, from, to, kind } of map.links.filter((link) => link.kind !== "part_of")) {
    const [source, target] = [named(environment, from), named(environment, to, kind === "runs_on" ? ["host"] : undefined)];
    if (!source || !target || source === target) continue;
    edges.push({ from: source.id, to: target.id, kind });
    source.links.push({ title: kind === "calls" ? "Calls" : "Runs on", other: target });
    target.links.push({ title: kind === "calls" ? "Called by" : "Runs", other: source });
  }
  const sorted = [...things.values()].sort((a, b) => severity(a) - severity(b) || a.name.localeCompare(b.name, "en", { numeric: true }));
  return { things: sorted, edges, warnings };
}

/** All that are linked if they fit. Otherwise the picked thing, or the worst ones, with their worst neighbours. */
function drawable({ things, edges }, picked) {
  const linked = things.filter(({ links }) => links.length);
  if (linked.length <= MOST_NODES && edges.length <= MOST_EDGES) return { shown: linked, drawn: edges };
  const troubled = linked.filter(({ state }) => state === "trouble");
  const busiest = linked.toSorted((a, b) => b.links.length - a.links.length)[0];
  const [shown, centres] = [new Set(), []];
  for (const centre of picked ? [picked] : troubled.length ? troubled : [busiest]) {
    const near = centre.links.map(({ other }) => other).sort((a, b) => severity(a) - severity(b)).slice(0, picked ? 2 * MOST_NEIGHBOURS : MOST_NEIGHBOURS);
    if (new Set([...shown, centre, ...near]).size > (centres.length ? 1.6 * MOST_NEIGHBOURS : MOST_NODES)) break;
    centres.push(centre);
    for (const thing of [centre, ...near]) shown.add(thing);
  }
  const drawn = edges.filter(({ from, to }) => centres.some(({ id }) => id === from || id === to));
  const names = centres.slice(0, 3).map(({ name }) => name).join(", ") + (centres.length > 3 ? " and others" : "");
  return { shown: [...shown], drawn, caption: `Around ${names}: ${shown.size} of ${things.length} things. Pick any thing to see what is around it.` };
}

export function system() {
  const chosen = { words: "", state: null, picked: null, unfolded: [], ...history.state?.system };
  const [notices, filters, picture, lists] = [h("div.stack"), h("div.filters"), h("div.picture"), h("div.groups", skeleton())];
  const search = h("input", { type: "search", "aria-label": "Find a thing", placeholder: "Find a service or host", input: () => choose({ words: search.value }) });
  search.value = chosen.words;
  const element = h("div.system", notices, h("div.toolbar", search, filters), picture, lists);
  // The map is drawn as soon as it is known, since health takes longer.
  const [mapFeed, healthFeed] = [feedOf("map", "minute"), feedOf("map/health", "minute", "alerts")];
  let [map, health] = [{}, {}];

  function choose(fields) {
    remember({ system: Object.assign(chosen, fields) });
    draw();
  }

  function pick(thing) {
    choose({ picked: thing.id === chosen.picked ? null : thing.id });
    element.querySelector(".details")?.scrollIntoView({ block: "nearest" });
  }

  const tile = (thing, selector = "button.node") =>
    h(selector, { "data-tone": STATES[thing.state].tone, "data-state": thing.state, "aria-pressed": thing.id === chosen.picked, title: thing.name, click: () => pick(thing) },
      h("i.dot"), h("b", thing.name),
      h("span", [thing.environment, thing.type && thing.type !== thing.name ? thing.type : thing.kind, STATES[thing.state].text].filter(Boolean).join(" · ")));

  function details(thing) {
    const { name, state, figures, problems, gaps, parts, quantities, aliases } = thing;
    const row = (title, content) => content.length > 0 && h("div", h("dt.label", title), h("dd", content));
    const chip = ({ other }) => h("button.chip", { "data-tone": STATES[other.state].tone, title: STATES[other.state].text, click: () => pick(other) }, h("i.dot"), other.name);
    const place = thing.environment ? ` in ${thing.environment}` : "";
    const question = state === "trouble" ? `Why is ${name} failing${place}?` : `Is ${name} healthy${place}?`;
    return h("section.card.details", { "aria-label": name },
      h("div.title", h("h2", name), environmentBadge(thing.environment), pill(STATES[state].text, STATES[state].tone),
        h("button.link", { click: () => pick(thing) }, "Close")),
      problems.map((text) => notice("bad", text)),
      gaps.map((text) => notice("warn", text)),
      state === "unread" && !gaps.length && notice("plain", "Nothing that shows its health has been read."),
      h("dl",
        row("Now", figures.join(", ")),
        [...Map.groupBy(thing.links, ({ title }) => title)].map(([title, links]) => row(title, links.sort((a, b) => severity(a.other) - severity(b.other)).map(chip))),
        row("Parts", parts.slice(0, 8).join(", ") + (parts.length > 8 ? ` and ${parts.length - 8} more` : "")),
        row("Also called", aliases.join(", ")),
        row("Measured", quantities.join(", "))),
      h("button", { click: () => suggest(question) }, state === "trouble" ? "Ask why" : "Ask about it"));
  }

  function group([kind, things]) {
    const all = chosen.unfolded.includes(kind) || things.length <= FIRST_TILES;
    return h("section",
      h("h2.label", `${KINDS[kind] ?? kind} · ${things.length}`),
      h("div.tiles", things.slice(0, all ? Infinity : FIRST_TILES).map((thing) => tile(thing, "button.node.tile"))),
      !all && h("button.link", { click: () => choose({ unfolded: [...chosen.unfolded, kind] }) }, `Show all ${things.length} ${(KINDS[kind] ?? kind).toLowerCase()}`));
  }

  function draw() {
    const failures = [map.error && failure(map.error, mapFeed.refresh), !map.error && health.error && failure(health.error, healthFeed.refresh)].filter(Boolean);
    const known = map.data ?? map.old;
    if (!known) {
      notices.replaceChildren(...failures);
      for (const part of [filters, picture]) part.replaceChildren();
      return lists.replaceChildren(map.error ? "" : skeleton());
    }
    const whole = assemble(known, map.data && health.data);
    const { things } = whole;
    notices.replaceChildren(...failures, ...[...new Set(whole.warnings)].map((text) => notice("warn", text)));
    redraw(filters, ...Object.entries(STATES).map(([state, { text, tone }]) =>
      h("button.chip", { "data-tone": tone, "data-state": state, "aria-label": `Only ${text}`, "aria-pressed": chosen.state === state, click: () => choose({ state: chosen.state === state ? null : state }) },
        h("i.dot"), h("b", `${things.filter((thing) => thing.state === state).length}`), text)));

    const words = chosen.words.trim().toLowerCase();
    const matching = things.filter((thing) =>
      (!chosen.state || thing.state === chosen.state) && [thing.name, thing.type ?? "", ...thing.aliases].some((name) => name.toLowerCase().includes(words)));
    const picked = things.find(({ id }) => id === chosen.picked);
    const { shown, drawn, caption } = drawable(whole, picked);
    const edges = drawn.map(({ from, to, kind }) => ({ from, to, weight: kind === "calls" ? 3 : 1, classes: [kind, ...(picked && [from, to].includes(picked.id) ? ["near"] : [])] }));
    const nodes = shown.toSorted((a, b) => a.id.localeCompare(b.id)).map((thing) => ({ id: thing.id, element: tile(thing) }));
    // While the reader is looking for something, what is found comes first.
    const isDrawn = nodes.length > 0 && (picked || !(words || chosen.state));
    const { scrollLeft = 0, scrollTop = 0 } = picture.querySelector(".graph") ?? {};
    redraw(picture,
      isDrawn ? h("div.card.map", graph(nodes, edges, "The map"), h("footer", h("p.muted", caption ?? plural(drawn.length, "link")), legend(drawn))) : "",
      picked ? details(picked) : "");
    picture.querySelector(".graph")?.scrollTo(scrollLeft, scrollTop);
    const order = Object.keys(KINDS);
    const groups = [...Map.groupBy(matching, ({ kind }) => kind)].sort(([a], [b]) => order.indexOf(a) - order.indexOf(b));
    redraw(lists, ...(groups.length ? groups.map(group)
      : [things.length ? empty("Nothing matches") : empty("Nothing is on the map", "Set ", h("code", "prometheus.url"), " in config.yaml.")]));
  }

  mapFeed.watch(element, (state) => ((map = state), draw()));
  healthFeed.watch(element, (state) => ((health = state), draw()));
  // In turn, so that a map which has to be learnt is learnt once.
  mapFeed.refresh().then(healthFeed.refresh);
  return element;
}
