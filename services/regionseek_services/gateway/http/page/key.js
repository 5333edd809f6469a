// The API key: asked for when the server wants one, and kept until the tab closes.

import { byId } from "./dom.js";
import { showTrouble } from "./notices.js";
import { leavePlace } from "./place.js";

const STORED_AS = "regionseek-key";
const [dialog, form, forget] = ["key", "key-form", "forget-key"].map(byId);
let asking = null;
let listeners = null;

export const currentKey = () => sessionStorage.getItem(STORED_AS);

/** Calls `lost()` when the server refuses the key, and `given()` when the user has entered another. */
export const onKeyChange = (those) => (listeners = those);

/** Resolves once there is something other than the refused key to try. Calls that fail together share one prompt. */
export async function replaceKey(refused, reason) {
  if (!asking && currentKey() !== refused) return;
  asking ??= new Promise((resolve) => {
    sessionStorage.removeItem(STORED_AS);
    listeners.lost();
    showTrouble("key-trouble", refused && reason);
    form.reset();
    form.onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.setItem(STORED_AS, form.elements.key.value.trim());
      forget.hidden = false;
      asking = null;
      dialog.close();
      resolve();
      listeners.given();
    };
    dialog.showModal();
  });
  await asking;
}

dialog.addEventListener("close", () => asking && !dialog.open && dialog.showModal());
forget.hidden = !currentKey();
forget.addEventListener("click", () => {
  leavePlace();
  sessionStorage.clear();
  location.reload();
});
