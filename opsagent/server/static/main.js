// Starts the page, and shows what the address names: #/runs/ID, or one of the pages.

import { approvalBanner } from "./approval.js";
import "./clicks.js";
import { composeFor, onQuestion } from "./composer.js";
import { byId } from "./dom.js";
import { environment } from "./environment.js";
import { feeds, keepFresh } from "./feeds.js";
import { goLive } from "./live.js";
import { pages } from "./pages.js";
import { restoreScroll } from "./place.js";
import { drawSide, markCurrent } from "./side.js";
import { Thread } from "./thread.js";

const PAGES = pages((about, name) => open().start("investigate", { ...about, environment: about.environment ?? environment() }, `Investigate ${name}`));
const [view, banner] = [byId("view"), byId("approvals")];
let shown = null;

function show(element, thread = null) {
  shown?.leave();
  shown = thread;
  view.replaceChildren(element);
  restoreScroll();
  update();
}

function update() {
  if (!view.isConnected) return; // signed out
  const heading = view.querySelector("h1")?.textContent.slice(0, 80);
  document.title = [banner.firstChild && "Approval needed", heading, "opsagent"].filter(Boolean).join(" · ");
  composeFor(shown);
  markCurrent();
}

function newThread() {
  const thread = new Thread();
  let address = location.hash;
  thread.addEventListener("change", () => {
    feeds.runs.refresh();
    // After Back the address has changed a moment before the view does.
    if (thread !== shown || location.hash !== address) return;
    if (thread.id && address.split("?")[0] !== `#/runs/${thread.id}`) history.replaceState(null, "", (address = `#/runs/${thread.id}`));
    update();
  });
  show(thread.element, thread);
  return thread;
}

/** A thread with a place of its own in the browser's history. It gets its address when its run is taken on. */
function open() {
  history.pushState(null, "", "#/new");
  return newThread();
}

function route() {
  if (!view.isConnected) return;
  const [path, query] = location.hash.split("?");
  const [, section = "", ...rest] = path.split("/");
  if (section === "runs" && rest[0]) newThread().load(rest[0], query === "as-it-was");
  else show(PAGES[Object.hasOwn(PAGES, section) ? section : ""](rest, new URLSearchParams(query)));
}

// First, since it says whether a token is needed, and which time zone everything is drawn in.
await feeds.info.refresh();
drawSide();
approvalBanner(banner, update);
onQuestion((question) => (shown ?? open()).start("run", { question, environment: environment() }, question));
addEventListener("hashchange", () => {
  route();
  view.focus();
});
banner.addEventListener("click", () => view.querySelector(".approval")?.focus());
document.body.classList.remove("starting");
route();
keepFresh();
goLive();
if (!shown && matchMedia("(hover: hover)").matches) byId("question").focus();
