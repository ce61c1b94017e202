// The handover screen: what `opsagent brief` prints.

import { h } from "./dom.js";
import { readOnce } from "./feeds.js";
import { when } from "./format.js";
import { notice, pill } from "./widgets.js";

const WINDOWS = ["1h", "12h", "24h", "7d"];
const STATES = {
  ok: ["clear", "good"],
  attention: ["needs attention", "warn"],
  partial: ["partly checked", "warn"],
  unread: ["could not check", "bad"],
  not_configured: ["not set up", "plain"],
};

const section = ({ title, status, lead, items, more }) =>
  h("section.card.part",
    h("div.title", h("h2.label", title), !(status === "ok" && items.length) && pill(...STATES[status])),
    items.length ? h("ul.bullets", items.map(({ text }) => h("li", text))) : h("p", lead),
    more > 0 && h("p.muted", `And ${more} more.`));

const drawn = ({ headline, time, since, unread, sections }) =>
  h("div.stack",
    h("p.headline", headline),
    h("p.muted", `From ${when(since)} to ${when(time)}`),
    unread.map(({ source, reason }) => notice("bad", h("b", `Missing from ${source}: `), reason)),
    sections.map(section));

export const brief = (since) => [
  h("div.windows", WINDOWS.map((one) => h("a", { href: `#/brief?since=${one}`, "aria-current": one === since ? "true" : null }, one))),
  readOnce(`brief?${new URLSearchParams({ since })}`, drawn),
];
