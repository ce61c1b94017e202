// Things and the links between them, laid out by dagre, which is fetched when the first graph is drawn.

import { h, svg } from "./dom.js";
import { words } from "./format.js";
import { failure, skeleton } from "./widgets.js";

const [HEIGHT, MARGIN] = [50, 14];
/** Below this the names cannot be read, so the graph scrolls instead. */
const SMALLEST = 0.72;
const PHONE = matchMedia("(max-width: 50rem)");
let dagre;

/** `nodes` have an `id` and an `element`, and `edges` have `from`, `to` and `classes`. A phone shows lists instead. */
export function graph(nodes, edges, label, rankdir = "LR") {
  const element = h("div.graph", { role: "group", "aria-label": label });
  function draw() {
    if (PHONE.matches) return PHONE.addEventListener("change", draw, { once: true });
    if (dagre) return place(element, nodes, edges, rankdir);
    element.replaceChildren(skeleton());
    import("./vendor/dagre.esm.js").then(
      (loaded) => ((dagre = loaded), draw()),
      () => element.replaceChildren(failure(new Error("The graph could not be loaded. Reload the page to try again."))));
  }
  draw();
  return element;
}

function place(element, nodes, edges, rankdir) {
  const layout = new dagre.Graph().setGraph({ rankdir, nodesep: 14, ranksep: 52, edgesep: 8, marginx: MARGIN, marginy: MARGIN });
  const longest = Math.max(...nodes.map((node) => node.element.title.length));
  const across = Math.max(160, Math.min(240, 50 + 8.6 * longest));
  // By number, since a name may be anything.
  const keys = new Map(nodes.map(({ id }, n) => [id, `n${n}`]));
  for (const key of keys.values()) layout.setNode(key, { width: across, height: HEIGHT });
  for (const { from, to, classes, weight = 1 } of edges) {
    if (keys.has(from) && keys.has(to) && from !== to) layout.setEdge(keys.get(from), keys.get(to), { classes, weight });
  }
  dagre.layout(layout);
  const { width, height } = layout.graph();
  for (const node of nodes) {
    const { x, y } = layout.node(keys.get(node.id));
    Object.assign(node.element.style, { left: `${x - across / 2}px`, top: `${y - HEIGHT / 2}px`, width: `${across}px`, height: `${HEIGHT}px` });
  }
  const lines = layout.edges().map((edge) => arrow(layout.node(edge.v), layout.node(edge.w), layout.edge(edge)));
  const canvas = h("div.canvas", svg("svg", { width, height, "aria-hidden": true }, lines), nodes.map((node) => node.element));
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  element.replaceChildren(canvas);
  new ResizeObserver(() => (canvas.style.zoom = Math.max(SMALLEST, Math.min(1, (element.offsetWidth - 2) / width)))).observe(element);
}

/** From the side of one box to the side of the other, through the lanes that dagre has kept free. */
function arrow(from, to, { points, classes }) {
  const way = to.x < from.x ? -1 : 1;
  const side = (way * from.width) / 2;
  const tip = { x: to.x - side, y: to.y };
  const lanes = points.slice(1, -1).filter((_, n) => n % 2)
    .flatMap(({ x, y }) => [{ x: x - side, y }, { x: x + side, y }]);
  const stops = [{ x: from.x + side, y: from.y }, ...lanes, { x: tip.x - way * 6, y: tip.y }];
  const curves = stops.slice(1).map(({ x, y }, n) => {
    const middle = (stops[n].x + x) / 2;
    return `C${middle},${stops[n].y} ${middle},${y} ${x},${y}`;
  });
  return svg(["g.edge", ...classes].join("."),
    svg("path", { d: `M${stops[0].x},${stops[0].y}${curves.join("")}` }),
    svg("path.head", { d: `M${tip.x},${tip.y}l${-way * 7},-3.5v7z` }));
}

export const legend = (links) =>
  h("p.legend", ["calls", "runs_on"].map((kind) => links.some((link) => link.kind === kind) && h("span", h(`i.${kind}`), words(kind))));
