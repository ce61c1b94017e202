// Starts the page, and shows what the address names: #/runs/ID, or one of the pages.

import { composeFor, onQuestion } from "./composer.js";
import { byId } from "./dom.js";
import { feeds, refreshAll } from "./feeds.js";
import { pages } from "./pages.js";
import { drawSide, markCurrent } from "./side.js";
import { Thread } from "./thread.js";

const REFRESH_MS = 15_000;
const PAGES = pages((name) => open().start("investigate", { alert: name }, `Investigate ${name}`));

/** Threads with a run under way, which goes on while another page is shown. */
const live = new Set();
let shown = null;

function show(element, thread = null) {
  shown = thread;
  byId("view").replaceChildren(element);
  byId("view").scrollTop = 0;
  update();
}

function update() {
  const heading = byId("view").querySelector("h1")?.textContent.slice(0, 80);
  document.title = heading ? `${heading} · opsagent` : "opsagent";
  composeFor(shown);
  markCurrent();
}

function newThread() {
  const thread = new Thread();
  thread.addEventListener("change", () => {
    live[thread.stoppable ? "add" : "delete"](thread);
    feeds.runs.refresh();
    if (thread !== shown) return;
    if (thread.id) history.replaceState(null, "", `#/runs/${thread.id}`);
    update();
  });
  show(thread.element, thread);
  return thread;
}

/** A thread with a place of its own in the browser's history. It gets its address when its run starts. */
function open() {
  history.pushState(null, "", "#/new");
  return newThread();
}

function route() {
  const [, section = "", id] = location.hash.split("/");
  const running = id && [...live].find((thread) => thread.id === id);
  if (running) show(running.element, running);
  else if (section === "runs" && id) newThread().load(id);
  else show(PAGES[Object.hasOwn(PAGES, section) ? section : ""]());
}

drawSide();
onQuestion((question) => (shown ?? open()).start("run", { question }, question));
addEventListener("hashchange", () => {
  route();
  byId("view").focus();
});
addEventListener("beforeunload", (event) => live.size && event.preventDefault());
document.addEventListener("visibilitychange", refreshAll);
setInterval(refreshAll, REFRESH_MS);
route();
refreshAll();
if (!shown && matchMedia("(hover: hover)").matches) byId("question").focus();
