// The server's token: asks for it once, however many requests were refused, and keeps it.

import { byId } from "./dom.js";

const KEY = "opsagent.token";
let asking = null;

export const token = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);

export function askForToken() {
  const dialog = byId("sign-in");
  asking ??= new Promise((resolve, reject) => {
    byId("token-wrong").hidden = !token();
    dialog.onclose = () => {
      const typed = byId("token").value.trim();
      asking = null;
      byId("token").value = "";
      if (dialog.returnValue === "dismissed") return reject(new Error("This server needs its token."));
      for (const storage of [sessionStorage, localStorage]) storage.removeItem(KEY);
      (byId("remember").checked ? localStorage : sessionStorage).setItem(KEY, typed);
      resolve();
    };
    dialog.oncancel = () => (dialog.returnValue = "dismissed");
    dialog.returnValue = "";
    dialog.showModal();
  });
  return asking;
}
