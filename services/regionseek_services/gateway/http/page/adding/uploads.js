// Sending files to a collection. An upload never replaces an image, and waits out an outage.

import { Failure, inParallel, unless } from "../api.js";

const FOLDER = "uploads/";
const LARGEST_MEBIBYTES = 128;
const RETRY_MILLISECONDS = 3000;
const byCollection = new Map();

export const isUpload = ({ idPrefix = "" }, id) => id.startsWith(idPrefix + FOLDER);

/** They go on while another collection is shown. */
export function uploadsTo(collection) {
  if (!byCollection.has(collection.id)) byCollection.set(collection.id, new Uploads());
  return byCollection.get(collection.id);
}

class Uploads {
  unsent = 0;
  sent = []; // ids
  refused = []; // each with the `id` that it would have had, and the `error`
  #claimed = new Set();

  /** Each has a `file` and its `path`. Calls `onProgress()` after each. */
  send({ api, idPrefix = "" }, files, onProgress) {
    this.unsent += files.length;
    return inParallel(files, async ({ file, path }) => {
      const id = idPrefix + FOLDER + path;
      try {
        this.sent.push(await patiently(() => this.#addUnderFreeId(api, id, file)));
      } catch (error) {
        this.refused.push({ id, error: error.message });
      }
      this.unsent--;
      onProgress();
    });
  }

  /** A name that is taken gets a number. */
  async #addUnderFreeId(api, wanted, file) {
    await checkReadable(file);
    for (let copy = 1; ; copy++) {
      const id = copy === 1 ? wanted : wanted.replace(/(\.[^./]*)?$/, ` (${copy})$1`);
      if (this.#claimed.has(id)) continue;
      this.#claimed.add(id);
      try {
        // Looking first saves sending the file in vain. Another visitor may still take the id meanwhile.
        if (await api.get("/image", { id }).catch(unless("NotFound"))) continue;
        if (await api.put("/image", { id, replace: false }, file).catch(unless("AlreadyExists"))) return id;
      } finally {
        this.#claimed.delete(id);
      }
    }
  }
}

/** To the browser, sending a file that is at fault looks just like a server that does not answer. */
async function checkReadable(file) {
  const refusal = (why) => new Failure("UnreadableImage", why);
  if (file.size > LARGEST_MEBIBYTES * 2 ** 20) throw refusal(`The file is larger than ${LARGEST_MEBIBYTES} MiB.`);
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw refusal("The browser cannot read the file. It may have been moved or changed.");
  }
}

async function patiently(task) {
  for (;;) {
    try {
      return await task();
    } catch (error) {
      if (!error.isPassing) throw error;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
    }
  }
}

addEventListener("beforeunload", (event) => {
  if ([...byCollection.values()].some(({ unsent }) => unsent)) event.preventDefault();
});
