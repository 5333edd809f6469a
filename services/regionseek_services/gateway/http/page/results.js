// A session's hits, suggestions and marks, and the state of its buttons.

import { area } from "./boxes.js";
import { hitCard, showVerdict } from "./cards.js";
import { byId, html, icon, showItems } from "./dom.js";
import { offerExport } from "./exporting.js";
import { noteMetadata } from "./filter.js";
import { verdictOf } from "./judgements.js";
import { thumbnail } from "./pictures.js";

const OUTLINED = 2; // regions at most, of a hit to a whole picture

/** Every box's match. For a whole picture, the few that count most, with things before scattered textures. */
function telling(hit, { search, regions }) {
  const solid = (region) => region.area / area(region.box);
  const worth = ({ part, score }) => score * (regions[part] ? regions[part].weight * solid(regions[part]) : 1);
  const best = hit.matches.toSorted((one, other) => worth(other) - worth(one));
  const distinct = best.filter((match, order) => best.findIndex(({ region }) => region === match.region) === order);
  if (search.boxes.length) return distinct;
  const chief = distinct.filter((match, order) => order < OUTLINED && (!order || worth(match) > worth(best[0]) / 3));
  return chief.map((match) => ({ ...match, part: 0 }));
}

/** Calls `open(image)` and `mark(id, relevant)`. */
export function showResults(api, session, { open, mark }) {
  const judgements = session.judgements;
  const keyOf = (hit) => `${hit.revision} ${telling(hit, session).map(({ region, part }) => [region, part])}`;
  const card = (hit) =>
    hitCard(api, hit, telling(hit, session), { open: () => open(hit), mark: (relevant) => mark(hit.id, relevant) });
  for (const name of ["hits", "suggestions"]) {
    showItems(byId(name), session[name], keyOf, card);
    for (const node of byId(name).children) showVerdict(node, judgements.get(node.dataset.id), session.finished);
  }
  noteMetadata(session.hits);
  byId("suggested").hidden = !session.suggestions.length;
  byId("more-hits").hidden = !session.hasMore;
  byId("results-title").textContent = session.rounds.length ? `Round ${session.rounds.length}` : "Results";
  const images = [...judgements].map(([id, its]) => ({ id, relevant: verdictOf(its) === "right" }));
  showMarked(api, images, open);
  showButtons(session);
}

export function clearResults() {
  for (const name of ["hits", "suggestions", "search-filter"]) byId(name).replaceChildren();
  for (const name of ["suggested", "more-hits", "marked", "feedback"]) byId(name).hidden = true;
  byId("results-title").textContent = "Results";
}

function showMarked(api, judgements, open) {
  const [right, wrong] = [true, false].map((verdict) => judgements.filter((each) => each.relevant === verdict));
  const tile = ({ id, relevant }) => {
    const verdict = relevant ? "right" : "wrong";
    const about = { class: verdict, title: id, "aria-label": `${id}, marked ${verdict}` };
    return html(
      "li",
      {},
      html("button", { ...about, click: () => open({ id }) }, thumbnail(api, { id }), icon(verdict)),
    );
  };
  byId("marked").hidden = !judgements.length;
  byId("marked-title").textContent = `${right.length} right, ${wrong.length} wrong`;
  showItems(byId("marked-list"), [...right, ...wrong], ({ id, relevant }) => `${relevant} ${id}`, tile);
  offerExport(right.map(({ id }) => id));
}

function showButtons({ marks, rounds, finished, hits }) {
  byId("feedback").hidden = !hits.length && !rounds.length && !marks.length;
  for (const name of ["refine", "undo", "finish", "keys"]) byId(name).hidden = finished;
  byId("refine").disabled = !marks.length;
  byId("undo").disabled = !rounds.length;
  byId("finish").disabled = !rounds.length && !marks.length;
  byId("refine").textContent = marks.length ? `Refine with ${marks.length}` : "Refine";
  byId("feedback").classList.toggle("unused", !finished && !marks.length && !rounds.length);
  byId("feedback").classList.toggle("finished", finished);
  byId("feedback-note").textContent = finished ? "Finished. Later searches learn from this one." : "Mark the results";
}
