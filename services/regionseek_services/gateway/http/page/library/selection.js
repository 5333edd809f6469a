// Selecting images in a grid, and the bar that acts on them. Only images that the grid shows can be selected.

import { openImage } from "../address.js";
import { card, cardsIn, control } from "../cards.js";
import { byId, html } from "../dom.js";
import { deleteImages } from "./deleting.js";
import { editMetadata } from "./editing.js";

const bar = byId("selection");
let current = null; // the grid, its collection, and what to call after a change
let selected = new Set();
let lastToggled = null;

export const selectedIds = () => [...selected];

/** Calls `changed(deletedIds)` after an edit or a delete. */
export function startSelecting(grid, collection, changed, ids = []) {
  current = { grid, collection, changed };
  [selected, lastToggled] = [new Set(ids), null];
}

export function stopSelecting() {
  current = null;
  selected.clear();
  bar.hidden = true;
}

/** A click on the picture searches with it or, while any image is selected, selects it too. */
export function selectableCard(api, image, search) {
  const toggle = (event) => toggleOne(image.id, event.shiftKey);
  const click = (event) => (selected.size ? toggle(event) : search({ imageId: image.id }));
  const details = control("info", "Details", image, () => openImage(image.id));
  const node = card(api, image, "Search with", click, details);
  const box = html("input", { type: "checkbox", "aria-label": `Select ${image.id}`, click: toggle });
  node.append(html("label", { class: "select needs-write" }, box));
  return node;
}

export function select(ids) {
  selected = new Set(ids);
  showSelection();
}

/** Call this whenever the grid has changed. */
export function showSelection() {
  const cards = cardsIn(current.grid);
  selected = new Set(cards.map((node) => node.dataset.id).filter((id) => selected.has(id)));
  for (const node of cards) node.querySelector("input").checked = selected.has(node.dataset.id);
  current.grid.classList.toggle("selecting", selected.size > 0);
  bar.hidden = !selected.size;
  byId("selection-count").textContent = `${selected.size.toLocaleString("en")} selected`;
  byId("select-all").hidden = selected.size === cards.length;
  byId("select-all").textContent = `Select all ${cards.length.toLocaleString("en")} shown`;
}

const shownIds = () => cardsIn(current.grid).map((node) => node.dataset.id);

/** With `extend`, everything from the last one that was toggled goes the same way. */
function toggleOne(id, extend) {
  const [ids, adding] = [shownIds(), !selected.has(id)];
  const ends = [id, extend && ids.includes(lastToggled) ? lastToggled : id].map((each) => ids.indexOf(each));
  for (const each of ids.slice(Math.min(...ends), Math.max(...ends) + 1)) selected[adding ? "add" : "delete"](each);
  lastToggled = id;
  showSelection();
}

byId("select-all").addEventListener("click", () => select(shownIds()));
byId("select-none").addEventListener("click", () => select([]));
byId("edit-selected").addEventListener("click", () => editMetadata(current.collection, selectedIds(), current.changed));
byId("delete-selected").addEventListener("click", async () => {
  const [{ collection, changed }, ids] = [current, selectedIds()];
  if (await deleteImages(collection, ids)) changed(ids);
});
