// Deleting images, once the user has confirmed it.

import { inBatches } from "../api.js";
import { confirmed } from "../confirming.js";
import { counted } from "../dom.js";
import { complain, notify } from "../notices.js";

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
