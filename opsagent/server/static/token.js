// The server's token: signing in and out. Both start the page afresh, so nothing of before is left on it.

import { byId } from "./dom.js";

const KEY = "opsagent.token";
const dialog = byId("sign-in");

// The link that the server prints. A fragment is never sent, and this keeps it out of the address bar.
function takeFromLink() {
  const linked = location.hash.match(/^#token=([\w-]+)$/)?.[1];
  if (!linked) return false;
  sessionStorage.setItem(KEY, linked);
  history.replaceState(null, "", "#/");
  return true;
}
takeFromLink();
addEventListener("hashchange", () => takeFromLink() && location.reload());

export const token = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);

export const authorization = (given = token()) => (given ? { Authorization: `Bearer ${given}` } : {});

function forget() {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(KEY);
}

export function signOut() {
  forget();
  sessionStorage.clear();
  localStorage.setItem(`${KEY}.left`, Date.now());
  location.reload();
}

/** Leaves only the sign-in on the page. Never resolves: the right token reloads it. */
export function signIn() {
  if (!dialog.open) {
    document.body.replaceChildren(dialog);
    document.title = "Sign in · opsagent";
    dialog.show();
    dispatchEvent(new Event("signedout"));
  }
  return new Promise(() => {});
}

dialog.addEventListener("submit", async (event) => {
  event.preventDefault();
  const typed = byId("token").value.trim();
  const response = await fetch("api/info", { headers: authorization(typed) }).catch(() => null);
  if (response?.ok) {
    forget();
    (byId("remember").checked ? localStorage : sessionStorage).setItem(KEY, typed);
    return location.reload();
  }
  byId("token-wrong").textContent = response?.status === 401 ? "That token was not accepted." : "The server cannot be reached.";
  byId("token-wrong").hidden = false;
  byId("token").select();
});

// Signing out in one tab signs out the others.
addEventListener("storage", ({ key }) => {
  if (key !== `${KEY}.left`) return;
  sessionStorage.clear();
  location.reload();
});
