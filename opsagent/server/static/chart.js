// A step's series. Each has its own scale, since one step's series may be in different units.

import { h, svg } from "./dom.js";
import { amount, when } from "./format.js";

const NEIGHBOURS = 3;

const extent = (values) => [Math.min(...values), Math.max(...values)];

export const charts = (all) => {
  const drawn = all.filter(({ points }) => points.length > 1).map((series) => chart(series));
  return drawn.length > 0 && h("div.charts", drawn);
};

/**
 * Whether data is missing in the nth pause. It is judged by the pauses around it, since samples may be denser in one
 * part than in another. Thinned or irregular samples leave long pauses by chance, so there it takes a longer one.
 */
function isGap(pauses, n) {
  const around = [...pauses.slice(Math.max(n - NEIGHBOURS, 0), n), ...pauses.slice(n + 1, n + 1 + NEIGHBOURS)].sort((a, b) => b - a);
  // The longest may be another gap.
  const usual = around[around.length > 2 ? 1 : 0];
  return pauses[n] > usual * (around.at(-1) > 0.9 * usual ? 2.5 : 6);
}

/** The points in stretches, split where data is missing: a line across a gap would invent it. */
function stretches(points) {
  const pauses = points.slice(1).map(([at], n) => at - points[n][0]);
  const found = [];
  points.forEach((point, n) => {
    if (n === 0 || isGap(pauses, n - 1)) found.push([]);
    found.at(-1).push(point);
  });
  return found;
}

export const period = (all) => extent(all.flatMap(({ points }) => points.map(([at]) => at)));

/** `onset` is a Unix time to mark. Charts that are given one `period` line up. */
export function chart({ label, points, unit }, onset, [first, last] = period([{ points }])) {
  const [low, high] = extent(points.map(([, value]) => value));
  // Rounding noise in a steady series must not be blown up into a saw.
  const flat = high - low <= 1e-4 * Math.abs(high);
  // As many digits as it takes to tell the two ends of the scale apart.
  const more = flat ? 0 : [0, 1, 2, 3].find((digits) => amount(low, unit, digits) !== amount(high, unit, digits));
  const number = (value) => amount(value, unit, more);
  const x = (at) => (100 * (at - first)) / (last - first || 1);
  const y = (value) => (flat ? 50 : 90 - (80 * (value - low)) / (high - low));
  const lines = stretches(points).flatMap((stretch) => {
    const path = stretch.map(([at, value]) => `${x(at)},${y(value)}`).join(" ");
    return [
      svg("path.area", { d: `M${x(stretch[0][0])},100 ${path} V100z` }),
      svg("path.line", { d: `M${path} h0` }),
    ];
  });
  const grid = svg("path.grid", { d: flat ? "" : "M0,10H100M0,90H100" });
  const began = onset >= first && onset <= last && svg("path.onset", { d: `M${x(onset)},0V100` }, svg("title", `Began ${when(onset * 1000)}`));
  const [marker, readout] = [h("i.marker"), h("span.readout")];
  let current;

  function point(n) {
    current = Math.max(0, Math.min(points.length - 1, n));
    const [at, value] = points[current];
    readout.replaceChildren(h("b", number(value)), ` · ${when(at * 1000)}`);
    Object.assign(marker.style, { left: `${x(at)}%`, top: `${y(value)}%` });
  }

  function hover(event) {
    const box = event.currentTarget.getBoundingClientRect();
    const distances = points.map(([at]) => Math.abs(x(at) - (100 * (event.clientX - box.left)) / box.width));
    point(distances.indexOf(Math.min(...distances)));
  }

  const toPeak = () => point(points.findLastIndex(([, value]) => flat || value === high));
  const plot = h("div.plot",
    {
      tabindex: 0, role: "img", "aria-label": `${label}: between ${number(low)} and ${number(high)}`,
      pointermove: hover, pointerleave: toPeak,
      keydown: ({ key }) => point(current + ({ ArrowLeft: -1, ArrowRight: 1 }[key] ?? 0)),
    },
    svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, grid, lines, began), marker);
  toPeak();
  return h("figure.chart",
    h("figcaption", h("span.series", { title: label }, label), readout),
    h("div.scale", { "aria-hidden": true }, h("span", number(high)), !flat && h("span", number(low))),
    plot,
    h("div.times", h("span", when(first * 1000)), h("span", when(last * 1000))));
}
