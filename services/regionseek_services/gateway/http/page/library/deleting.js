// Deleting images, once the user has confirmed it.

import { inBatches } from "../api.js";
import { byId, counted } from "../dom.js";
import { complain, notify } from "../notices.js";

const dialog = byId("confirming");

/** Resolves to whether the user agreed. */
export function confirmed(question, consequence) {
  byId("confirming-title").textContent = question;
  byId("confirming-text").textContent = consequence;
  dialog.returnValue = "";
  byId("confirm").onclick = () => dialog.close("yes");
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

/** Resolves to whether they are gone. */
export async function deleteImages({ api }, ids) {
  const what = ids.length === 1 ? ids[0] : counted(ids.length, "image");
  const consequence = "Metadata and marks go too, and this cannot be undone. Files in a folder stay on the disk.";
  if (!(await confirmed(`Delete ${what}?`, consequence))) return false;
  try {
    await inBatches(ids, (batch) => api.post("/images/delete", { ids: batch, missingOk: true }));
  } catch (error) {
    complain(error);
    return false;
  }
  notify(`Deleted ${what}.`);
  return true;
}
