// Numbers, times and calls as people read them.

const RELATIVE = new Intl.RelativeTimeFormat("en", { style: "narrow" });
const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];

export function ago(moment) {
  const seconds = (new Date(moment) - Date.now()) / 1000;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? [];
  return unit ? RELATIVE.format(Math.trunc(seconds / size), unit) : "just now";
}

export const when = (moment) =>
  new Date(moment).toLocaleString("en-GB", {
    day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", timeZoneName: "short",
  });

export const number = (value) =>
  value.toLocaleString("en", { maximumSignificantDigits: 4, notation: Math.abs(value) < 1e4 ? "standard" : "compact" });

export const duration = (seconds) => (seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(1)} s`);

export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Characters that are invisible or reorder a line are spelled out, so that what is approved is what runs. */
export const asText = (value) =>
  (typeof value === "string" ? value : JSON.stringify(value))
    .replace(/[\p{Cc}\p{Cf}]/gu, (character) => `\\u{${character.codePointAt(0).toString(16)}}`.replace("u{a}", "n"));

/** As the command line's exit code has it: an answer with unverified figures, or none of whose calls worked, is in doubt. */
export function standing(run) {
  const allFailed = run.steps.length > 0 && !run.steps.some(succeeded);
  return run.status === "answered" && (run.unverified.length || allFailed) ? "in doubt" : run.status;
}

export const succeeded = (step) => step.status === "ok" || step.status === "empty";
