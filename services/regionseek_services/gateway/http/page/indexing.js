// Uploads, and the progress and failures of indexing.

import { byId, counted, html, showItems } from "./dom.js";
import { complain } from "./notices.js";
import { keepDoing } from "./polling.js";

const PAUSES = { busy: 700, idle: 4000 }; // milliseconds
const PARALLEL_UPLOADS = 3;
const FAILURES_SHOWN = 200;
const [pill, dialog] = [byId("indexing"), byId("progress")];
let watched = null;

/** Calls `onChange(busy)` when the collection's counts have moved. */
export function watchIndexing(collection, onChange) {
  watched = collection && { api: collection.api, onChange, unsent: 0, refused: [], counts: null };
  pill.hidden = true;
  look();
}

const look = keepDoing(async () => {
  const mine = watched;
  if (!mine) return PAUSES.idle;
  const count = async (state) => Number((await mine.api.get("/images/count", { state: `IMAGE_STATE_${state}` })).count);
  const pending = await count("PENDING"); // first: an image that is finished meanwhile is then counted, and not missed
  const counts = [pending, ...(await Promise.all(["READY", "FAILED"].map(count)))];
  if (mine !== watched) return 0;
  const moved = `${counts}` !== `${mine.counts}`;
  mine.counts = counts;
  if (moved) mine.onChange(pending > 0);
  showProgress();
  if (dialog.open) await showTroubles(mine);
  return pending || mine.unsent ? PAUSES.busy : PAUSES.idle;
});

function showProgress() {
  const [pending, ready, failed] = watched.counts ?? [0, 0, 0];
  const [left, bad] = [pending + watched.unsent, failed + watched.refused.length];
  const number = (count) => count.toLocaleString("en");
  const doing = watched.unsent ? "Uploading" : "Indexing";
  pill.hidden = !left && !bad;
  pill.classList.toggle("busy", left > 0);
  pill.textContent = [left && `${doing}, ${number(left)} left`, bad && `${number(bad)} failed`]
    .filter(Boolean)
    .join(" · ");
  byId("progress-counts").textContent =
    `${counted(ready, "image")} ready, ${number(left)} waiting, ${number(bad)} failed`;
  Object.assign(byId("progress-bar"), { max: ready + left || 1, value: ready, hidden: !left });
  byId("retry").hidden = !failed;
}

async function showTroubles({ api, counts: [pending], refused }) {
  const { images } = await api.get("/images", { state: "IMAGE_STATE_FAILED", limit: FAILURES_SHOWN });
  const row = ({ id, error }) => html("li", {}, html("bdi", {}, id), html("span", {}, error));
  const distinct = new Map([...refused, ...images].map((each) => [each.id, each]));
  showItems(byId("failures"), [...distinct.values()], ({ id, error }) => `${id}\n${error}`, row);
  const { problem } = pending ? await api.get("/status").catch(() => ({})) : {}; // only admins may ask
  Object.assign(byId("progress-problem"), { hidden: !problem, textContent: problem ?? "" });
}

/** An upload never replaces an image: it has a folder of its own, and a number if its name is taken. */
async function addUnderFreeId(api, file, claimed) {
  for (let copy = 1; ; copy++) {
    const id = `uploads/${copy === 1 ? file.name : file.name.replace(/(\.[^.]*)?$/, ` (${copy})$1`)}`;
    if (claimed.has(id)) continue;
    claimed.add(id);
    // Looking first saves sending the file in vain. Another visitor may still take the id meanwhile.
    if (await api.get("/image", { id }).catch(unless("NotFound"))) continue;
    if (await api.put("/image", { id, replace: false }, file).catch(unless("AlreadyExists"))) return;
  }
}

const unless = (kind) => (error) => (error.kind === kind ? null : Promise.reject(error));

export async function upload(files) {
  const [mine, queue, claimed] = [watched, [...files], new Set()];
  mine.unsent += queue.length;
  showProgress();
  async function sendUntilDone() {
    for (let file; (file = queue.shift()); mine.unsent--) {
      try {
        await addUnderFreeId(mine.api, file, claimed);
      } catch (error) {
        mine.refused.push({ id: file.name, error: error.message });
        complain(error);
      }
    }
  }
  look();
  await Promise.all(Array.from({ length: PARALLEL_UPLOADS }, sendUntilDone));
  look();
}

pill.addEventListener("click", () => {
  dialog.showModal();
  look();
});
byId("retry").addEventListener("click", () => watched.api.post("/images/retry").then(look, complain));
