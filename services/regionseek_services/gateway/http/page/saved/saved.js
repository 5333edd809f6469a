// The view of the saved searches, and of the images that one of them has caught.

import { goTo, openImage } from "../address.js";
import { card, moveByArrows, showBadges } from "../cards.js";
import { confirmed } from "../confirming.js";
import { openDetail } from "../detail.js";
import { byId, counted, html, moment, percent, showItems, svg } from "../dom.js";
import { narrowed } from "../filters/conditions.js";
import { complain, notify, showMessage, showTrouble } from "../notices.js";
import { keepingPosition } from "../place.js";
import { keepDoing } from "../polling.js";
import { titleOf } from "../search/parts.js";
import { UNIT_SQUARE } from "../stage/outlines.js";
import { matchLines } from "../stage/overlays.js";
import { plainly } from "../wording.js";
import { readSaved } from "./catches.js";

const PAGE = 60;
const REFRESH_MILLISECONDS = 5000;
const [grid, message, more] = ["caught-grid", "saved-message", "more-caught"].map(byId);
let view = null; // the collection, how to search, how many catches to read, and what was read

export const describe = () => ({ size: view.size });

export async function load(collection, { saved }, { size = PAGE }, search) {
  const state = await readSaved(collection.api, saved, size);
  return () => {
    view = { collection, search, size };
    show(state);
  };
}

export function close() {
  view = null;
  for (const node of [grid, ...["saved-list", "saved-title", "saved-hint"].map(byId)]) node.replaceChildren();
}

export function inspect(id) {
  const caught = view.state.catches.find((each) => each.id === id);
  const hit = caught && { revision: caught.revision, confidence: caught.confidence, matches: matchesOf(caught) };
  const filter = (condition) => browse(narrowed({}, condition));
  openDetail(view.collection, id, { hit, search: view.search, filter, changed: refresh });
}

const browse = (where) => goTo({ collection: view.collection.name, where });
const choose = (saved) => goTo({ collection: view.collection.name, view: "saved", saved });
const matchesOf = ({ box }) => (box ? [{ box, boxed: true, colour: 0 }] : []);
const tagsOf = ({ tag = {} }) => Object.entries(tag).map(([field, value]) => `${field}: ${value}`);

function show(state) {
  const { searches, chosen, catches, hasMore } = (view.state = state);
  const entry = ({ id, name }) => html("button", { class: "quiet", click: () => choose(id) }, html("span", {}, name));
  showItems(byId("saved-list"), searches, ({ id }) => id, entry).forEach((node, place) => {
    node.ariaPressed = searches[place] === chosen;
  });
  showItems(grid, catches, ({ id, revision, time }) => `${time} ${revision} ${id}`, tile);
  more.hidden = !hasMore;
  byId("saved-heading").hidden = !chosen;
  showTrouble("saved-trouble", chosen?.error && `It cannot run at present. ${plainly(chosen.error)}`);
  if (chosen) showHeading(chosen);
  const [title, text] = chosen
    ? ["Nothing caught yet", "New images that match it will appear here."]
    : ["No saved searches", "Save a search to hear of each new image that matches it, or to tag them all."];
  showMessage(message, catches.length ? {} : { sign: "bell", title, text });
}

function showHeading(chosen) {
  const tags = tagsOf(chosen).join(", ");
  byId("saved-title").textContent = chosen.name;
  byId("saved-hint").textContent = [
    titleOf(chosen.search),
    chosen.judgements && counted(chosen.judgements, "mark"),
    `from ${percent(chosen.search.minConfidence)} confidence`,
    tags && `${chosen.tagging ? "still tagging" : "tags"} ${tags}`,
  ]
    .filter(Boolean)
    .join(" · ");
  byId("show-tagged").hidden = !tags;
}

function tile(caught) {
  const node = card(view.collection.api, caught, "Look at", () => openImage(caught.id), moment(caught.time));
  node.querySelector(".caption").classList.add("titled");
  node.querySelector(".frame").append(svg("svg", { class: "lines", ...UNIT_SQUARE }, ...matchLines(matchesOf(caught))));
  showBadges(node, { confidence: percent(caught.confidence) });
  return node;
}

const refresh = keepDoing(async () => {
  const { collection, state, size } = view ?? {};
  const fresh = state && (await readSaved(collection.api, state.chosen?.id, size));
  if (fresh && state === view?.state && size === view.size) keepingPosition(() => show(fresh));
  return REFRESH_MILLISECONDS;
});

more.addEventListener("click", () => {
  view.size += PAGE;
  refresh();
});
byId("show-tagged").addEventListener("click", () => browse(view.state.chosen.tag));
byId("delete-saved").addEventListener("click", async () => {
  const [{ api }, { chosen }] = [view.collection, view.state];
  const option = tagsOf(chosen).length ? "Also take back the tags that it added" : undefined;
  const answer = await confirmed(
    `Delete “${chosen.name}”?`,
    "It stops watching new images. No image is deleted.",
    option,
  );
  const done =
    answer && (await api.delete("/saved-searches", { name: chosen.id, untag: answer.checked }).catch(complain));
  if (done && answer.checked) notify(`Took the tag from ${counted(Number(done.count), "image")}.`);
  refresh();
});
moveByArrows(grid);
refresh();
