// The tray of marked images, and the bar with Refine, Undo and Finish.

import { byId, html, icon, showItems } from "../dom.js";
import { thumbnail } from "../pictures.js";
import { offerExport } from "./exporting.js";
import { verdictOf } from "./judgements.js";

const ENDINGS = new Map([
  [true, "Finished. Later searches learn from this one."],
  [false, "Finished. It gave later searches nothing to learn from."],
  [undefined, "Finished."], // after a reload
]);

/** Calls `open(id)` and `unmark(id)`. */
export function showFeedback(api, session, actions) {
  showTray(api, session, actions);
  showBar(session);
}

export function clearFeedback() {
  byId("marked-list").replaceChildren();
  for (const name of ["marked", "feedback"]) byId(name).hidden = true;
}

function showTray(api, { judgements, finished }, { open, unmark }) {
  const images = [...judgements].map(([id, its]) => ({ id, verdict: verdictOf(its) }));
  const [right, wrong] = ["right", "wrong"].map((verdict) => images.filter((each) => each.verdict === verdict));
  const tile = ({ id, verdict }) => {
    const about = { class: verdict, title: id, "aria-label": `${id}, marked ${verdict}`, click: () => open(id) };
    const removal = { title: "Remove the mark", "aria-label": `Remove the mark on ${id}`, click: () => unmark(id) };
    return html(
      "li",
      {},
      html("button", about, thumbnail(api, { id }), icon(verdict)),
      !finished && html("button", { class: "remove", ...removal }, icon("close")),
    );
  };
  byId("marked").hidden = !images.length;
  byId("marked-title").textContent = `${right.length} right, ${wrong.length} wrong`;
  showItems(byId("marked-list"), [...right, ...wrong], ({ id, verdict }) => `${finished} ${verdict} ${id}`, tile);
  offerExport(right.map(({ id }) => id));
}

function showBar({ draft: { marks }, rounds, finished, logged, hits }) {
  const unused = !rounds.length && !marks.length;
  byId("feedback").hidden = unused && !hits.length;
  for (const name of ["refine", "undo", "finish", "keys"]) byId(name).hidden = finished;
  byId("refine").disabled = !marks.length;
  byId("undo").disabled = !rounds.length;
  byId("finish").disabled = unused;
  byId("refine").textContent = marks.length ? `Refine with ${marks.length}` : "Refine";
  byId("feedback").classList.toggle("unused", !finished && unused);
  byId("feedback").classList.toggle("finished", finished);
  byId("feedback-note").textContent = finished ? ENDINGS.get(logged) : "Mark the results";
}
