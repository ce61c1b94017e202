// Numbers, times and calls as people read them.

const RELATIVE = new Intl.RelativeTimeFormat("en", { style: "narrow" });
const SPANS = [["day", 86400], ["hour", 3600], ["minute", 60]];
const SIZES = { 1000: ["B", "kB", "MB", "GB", "TB", "PB"], 1024: ["B", "KiB", "MiB", "GiB", "TiB", "PiB"] };

/** The server's, since the tools write their times in it. */
let timeZone = "UTC";

/** Returns the zone's name. A browser that knows neither form stays with UTC, which every time then states. */
export function useZone({ timezone, utc_offset: offset }) {
  for (const name of [timezone, offset === "+0000" ? "UTC" : offset].filter(Boolean)) {
    try {
      timeZone = new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions().timeZone;
      break;
    } catch {}
  }
  return /^[+-]/.test(timeZone) ? `UTC${timeZone}` : timeZone;
}

export function ago(moment) {
  const seconds = (new Date(moment) - Date.now()) / 1000;
  const [unit, size] = SPANS.find(([, size]) => Math.abs(seconds) >= size) ?? [];
  return unit ? RELATIVE.format(Math.trunc(seconds / size), unit) : "just now";
}

export function when(moment) {
  const [year, thisYear] = [new Date(moment), new Date()].map((date) => date.toLocaleString("en", { timeZone, year: "numeric" }));
  return new Date(moment).toLocaleString("en-GB", {
    timeZone, year: year === thisYear ? undefined : "numeric",
    day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", timeZoneName: "short",
  });
}

const number = (value, digits = 4) =>
  value.toLocaleString("en", Math.abs(value) < 1e9
    ? { maximumSignificantDigits: digits, maximumFractionDigits: 0, roundingPriority: "morePrecision" }
    : { maximumSignificantDigits: digits, notation: "compact", compactDisplay: "long" });

export function size(bytes, base = 1000, more = 0) {
  const power = Math.max(0, Math.min(5, Math.floor(Math.log(Math.abs(bytes)) / Math.log(base))));
  const scaled = bytes / base ** power;
  return `${number(scaled, more + (base === 1000 && Math.abs(scaled) < 10 ? 2 : 3))} ${SIZES[base][power]}`;
}

function span(seconds, more) {
  if (seconds && Math.abs(seconds) < 1) return `${number(seconds * 1000, 3 + more)} ms`;
  const [unit, length] = SPANS.find(([, length]) => Math.abs(seconds) >= 2 * length) ?? [];
  return unit ? `${number(seconds / length, 3 + more)} ${unit}s` : `${number(seconds, 3 + more)} s`;
}

const UNITS = {
  percent: (value, more) => `${number(value, 4 + more)}%`,
  bytes: (value, more) => size(value, 1000, more),
  bytes_per_second: (value, more) => `${size(value, 1000, more)}/s`,
  per_second: (value, more) => `${number(value, 4 + more)}/s`,
  seconds: span,
};

export const words = (name) => name.replaceAll("_", " ");

/** A reading's or a chart's value, with its unit, and with `more` digits than usual. */
export function amount(value, unit, more = 0) {
  if (typeof value !== "number") return value ?? "no value";
  return Object.hasOwn(UNITS, unit) ? UNITS[unit](value, more) : `${number(value, 4 + more)} ${words(unit ?? "")}`.trim();
}

export function tokens({ prompt_tokens: read, cached_tokens: cached, completion_tokens: written }) {
  return read > 0 && `${plural(read, "token")} in${cached ? ` (${cached.toLocaleString("en")} cached)` : ""}, ${written.toLocaleString("en")} out`;
}

export const duration = (seconds) => (seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(1)} s`);

export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

const spelled = (character) => `\\u{${character.codePointAt(0).toString(16)}}`.replace("u{a}", "n");

/** Characters that are invisible or reorder a line are spelled out, so that what is approved is what runs. */
export const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value)).replace(/[\p{Cc}\p{Cf}]/gu, spelled);

export const asLines = (text) => text.replaceAll("\t", "  ").split("\n").map(asText).join("\n");

/** As the command line's exit code has it: an answer with unverified figures, or none of whose calls worked, is in doubt. */
export function standing(run) {
  const inDoubt = run.in_doubt ?? (run.unverified.length > 0 || (run.steps.length > 0 && !run.steps.some(succeeded)));
  return run.status === "answered" && inDoubt ? "in doubt" : run.status;
}

export const succeeded = (step) => step.status === "ok" || step.status === "empty";
