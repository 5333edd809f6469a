// The progress of uploading and indexing: the pill in the header, and the dialog with what was added or has failed.

import { goTo } from "../address.js";
import { byId, counted, html, showItems } from "../dom.js";
import { complain, showTrouble } from "../notices.js";
import { keepDoing } from "../polling.js";
import { plainly } from "../wording.js";
import { isUpload, uploadsTo } from "./uploads.js";

const PAUSES = { busy: 700, idle: 4000 }; // milliseconds
const MOST_LISTED = 200;
const NO_COUNTS = { pending: 0, ready: 0, failed: 0 };
const [pill, dialog] = [byId("indexing"), byId("progress")];
let watched = null;

/** Calls `onChange(counts)` when the collection's counts of `pending`, `ready` and `failed` images have moved. */
export function watchIndexing(collection, onChange) {
  watched = collection && { collection, onChange, uploads: uploadsTo(collection), counts: null, failures: [] };
  pill.hidden = true;
  for (const name of ["failures", "added"]) byId(name).replaceChildren();
  look();
}

/** Each has a `file` and its `path`. */
export async function upload(files) {
  const { collection, uploads } = watched;
  const sending = uploads.send(collection, files, showProgress);
  showProgress();
  look();
  await sending;
  look();
}

const look = keepDoing(async () => {
  const mine = watched;
  if (!mine) return PAUSES.idle;
  const { api } = mine.collection;
  const count = async (state) => Number((await api.get("/images/count", { state: `IMAGE_STATE_${state}` })).count);
  const pending = await count("PENDING"); // first: an image that is finished meanwhile is then counted, and not missed
  const [ready, failed] = await Promise.all(["READY", "FAILED"].map(count));
  const moved = JSON.stringify({ pending, ready, failed }) !== JSON.stringify(mine.counts);
  if (failed !== mine.counts?.failed || dialog.open) {
    mine.failures = failed ? (await api.get("/images", { state: "IMAGE_STATE_FAILED", limit: 1000 })).images : [];
  }
  const { problem } = pending && dialog.open ? await api.get("/status").catch(() => ({})) : {}; // only admins may ask
  if (mine !== watched) return 0;
  mine.counts = { pending, ready, failed };
  if (moved) mine.onChange(mine.counts);
  showTrouble("progress-problem", problem && plainly(problem));
  showProgress();
  return pending || mine.uploads.unsent ? PAUSES.busy : PAUSES.idle;
});

function showProgress() {
  if (!watched) return;
  const { uploads, failures } = watched;
  const { pending, ready, failed } = watched.counts ?? NO_COUNTS;
  const failedIds = new Set(failures.map(({ id }) => id));
  const added = uploads.sent.filter((id) => !failedIds.has(id));
  const [left, bad] = [pending + uploads.unsent, failed + uploads.refused.length];
  const number = (count) => count.toLocaleString("en");
  const progress = left ? `${uploads.unsent ? "Uploading" : "Indexing"}, ${number(left)} left` : "";
  const outcomes = [progress || (added.length && `${number(added.length)} added`), bad && `${number(bad)} failed`];
  pill.textContent = outcomes.filter(Boolean).join(" · ");
  pill.hidden = !pill.textContent;
  pill.dataset.state = left ? "busy" : bad ? "failed" : "done";
  byId("progress-counts").textContent =
    `${counted(ready, "image")} ready, ${number(left)} waiting, ${number(bad)} failed`;
  Object.assign(byId("progress-bar"), { max: ready + left || 1, value: ready, hidden: !left });
  byId("retry").hidden = !failed;
  if (dialog.open) showLists(added);
}

function showLists(added) {
  const { collection, uploads, failures } = watched;
  const row = (failure) => {
    const { id, error, revision } = failure;
    // Deleting a folder's file, or a failed replacement, would take more with it than the failure.
    const mayGo = isUpload(collection, id) && !revision;
    const about = { class: "quiet needs-write", "aria-label": `Dismiss ${id}`, click: () => dismiss(failure) };
    return html(
      "li",
      {},
      html("bdi", {}, id),
      html("span", {}, plainly(error)),
      mayGo && html("button", about, "Dismiss"),
    );
  };
  const failed = [...uploads.refused, ...failures].slice(0, MOST_LISTED);
  showItems(byId("failures"), failed, (each) => `${failed.indexOf(each)} ${each.id}\n${each.error}`, row);
  const open = (image) => goTo({ collection: collection.name, image });
  const link = (id) => html("li", {}, html("button", { class: "value", click: () => open(id) }, id));
  showItems(byId("added"), added.slice(-MOST_LISTED).reverse(), (id) => id, link);
  byId("uploaded").hidden = !added.length;
}

async function dismiss(failure) {
  const { collection, uploads } = watched;
  if (failure.state) {
    const done = await collection.api.post("/images/delete", { ids: [failure.id], missingOk: true }).catch(complain);
    if (done) uploads.sent = uploads.sent.filter((id) => id !== failure.id);
  }
  uploads.refused = uploads.refused.filter((each) => each !== failure);
  look();
}

pill.addEventListener("click", () => {
  dialog.showModal();
  showProgress();
  look();
});
byId("clear-added").addEventListener("click", () => {
  watched.uploads.sent = [];
  showProgress();
});
byId("retry").addEventListener("click", () => watched.collection.api.post("/images/retry").then(look, complain));
