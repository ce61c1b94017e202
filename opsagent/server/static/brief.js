// The handover screen: what `opsagent brief` prints, with the rest of each section behind a button.

import { h } from "./dom.js";
import { feedOf } from "./feeds.js";
import { when } from "./format.js";
import { folded } from "./lists.js";
import { notice, pill } from "./widgets.js";

const WINDOWS = ["1h", "12h", "24h", "7d"];
const FIRST_ITEMS = 6;
const STATES = {
  ok: ["clear", "good"],
  attention: ["needs attention", "warn"],
  partial: ["partly checked", "warn"],
  unread: ["could not check", "bad"],
  not_configured: ["not set up", "plain"],
};

const section = ({ name, title, status, lead, items, more }) =>
  h("section.card.part",
    h("div.title", h("h2.label", title), !(status === "ok" && items.length) && pill(...STATES[status])),
    items.length ? folded(h("ul.bullets"), items, ({ text }) => h("li", text), FIRST_ITEMS, `brief ${name}`) : h("p", lead),
    more > 0 && h("p.muted", `And ${more} more. `, name === "firing" ? h("a", { href: "#/alerts" }, "See the alerts") : "A shorter period shows others."));

const drawn = ({ headline, time, since, unread, sections }) =>
  h("div.stack",
    h("p.headline", headline),
    h("p.muted", `From ${when(since)} to ${when(time)}`),
    [...Map.groupBy(unread, ({ reason }) => reason)].map(([reason, sources]) =>
      notice("bad", h("b", `Missing from ${sources.map(({ source }) => source).join(", ")}: `), reason)),
    sections.map(section));

export const brief = (since) => [
  h("div.windows", WINDOWS.map((span) => h("a", { href: `#/brief?since=${span}`, "aria-current": span === since ? "true" : null }, span))),
  feedOf(`brief?${new URLSearchParams({ since, all: true })}`, "alerts", "checks", "minute").view(drawn),
];
