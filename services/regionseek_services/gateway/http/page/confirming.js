// Asking before something is deleted.

import { byId } from "./dom.js";

const [dialog, checkbox] = [byId("confirming"), byId("confirming-option")];

/** Resolves to null if the user declines, and otherwise to `{ checked }`: whether they also chose the `option`. */
export function confirmed(question, consequence, option) {
  byId("confirming-title").textContent = question;
  byId("confirming-text").textContent = consequence;
  checkbox.checked = false;
  checkbox.nextElementSibling.textContent = option ?? "";
  checkbox.closest("label").hidden = !option;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue ? { checked: checkbox.checked } : null);
  });
}

byId("confirm").addEventListener("click", () => dialog.close("confirmed"));
