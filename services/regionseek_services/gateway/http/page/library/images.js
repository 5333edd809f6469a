// The view of the collection's images, page by page.

import { goTo } from "../address.js";
import { moveByArrows } from "../cards.js";
import { openDetail } from "../detail.js";
import { byId, counted, showItems } from "../dom.js";
import { showFilter } from "../filters/chips.js";
import { narrowed } from "../filters/conditions.js";
import { complain, showMessage } from "../notices.js";
import { keepingPosition } from "../place.js";
import { keepDoing } from "../polling.js";
import { clearFacets, showFacets } from "./facets.js";
import { clearFinding, showFinding, showOrders } from "./finding.js";
import { filterOf, list } from "./listing.js";
import { selectableCard, selectedIds, showSelection, startSelecting, stopSelecting } from "./selection.js";

const PAGE = 60;
const [LEAST_PAUSE_MILLISECONDS, REST] = [4000, 20]; // refreshing takes at most a twentieth of the time
const [grid, message, more] = ["image-grid", "images-message", "more-images"].map(byId);
let view = null; // the collection, the address, how to search, and the listing
let indexing = false;

export const describe = () => ({ size: view.listing.size, selected: selectedIds() });

export async function load(collection, address, { size = PAGE, selected }, search) {
  const listing = await list(collection, address, size);
  return () => {
    view = { collection, address, search };
    startSelecting(grid, collection, refresh, selected);
    showFilter(byId("images-filter"), collection, address.where, (where) => change({ where }));
    show(listing);
    showFinding(address, change);
  };
}

export function close() {
  view = null;
  for (const clear of [stopSelecting, clearFacets, clearFinding]) clear();
  for (const node of [grid, byId("images-filter"), byId("images-title")]) node.replaceChildren();
}

export function inspect(id) {
  const filter = (condition) => change({ where: narrowed(view.address.where, condition) });
  openDetail(view.collection, id, { search: view.search, filter, changed: refresh });
}

export function noteCounts({ pending }) {
  indexing = pending > 0;
  if (!indexing || !view?.listing.pageToken) refresh(); // a full grid can wait for its turn
}

const change = (changes, options) =>
  goTo({ ...view.address, collection: view.collection.name, image: undefined, ...changes }, options);

function show(listing) {
  const { collection, address, search } = Object.assign(view, { listing });
  const images = [...new Map(listing.images.map((image) => [image.id, image])).values()];
  const make = (image) => selectableCard(collection.api, image, search);
  showItems(grid, images, ({ id, revision }) => `${revision} ${id}`, make);
  showSelection();
  showOrders(listing.fields, address.order);
  showFacets(collection, listing.fields, address.where, filterOf(address), (where) => change({ where }));
  byId("images-title").textContent = counted(listing.count, "image");
  more.hidden = !listing.pageToken;
  byId("images-hint").hidden = !images.length;
  showMessage(message, images.length ? {} : emptiness());
}

function emptiness() {
  if (view.address.name) {
    const actions = { "Show every name": () => change({ name: undefined }) };
    return { sign: "search", title: `No name contains “${view.address.name}”`, actions };
  }
  if (Object.keys(view.address.where).length) {
    const actions = { "Clear the filter": () => change({ where: {} }) };
    return { sign: "filter", title: "No image passes this filter", actions };
  }
  if (indexing) return { title: "Indexing", text: "Images appear here as they become searchable." };
  if (view.collection.role === "ROLE_READ") return { sign: "picture", title: "No images yet" };
  const actions = { "Add images": () => byId("upload-files").click() };
  return { sign: "picture", title: "No images yet", text: "Drop some here, or choose them.", actions };
}

/** A rename or a replacement changes no count, so the images themselves are listed again. */
const refresh = keepDoing(async () => {
  if (!view) return LEAST_PAUSE_MILLISECONDS;
  const [{ collection, address, listing }, began] = [view, performance.now()];
  const fresh = await list(collection, address, listing.size);
  if (listing === view?.listing) keepingPosition(() => show(fresh));
  return Math.max(LEAST_PAUSE_MILLISECONDS, REST * (performance.now() - began));
});

more.addEventListener("click", async () => {
  const [mine, { collection, address, listing }] = [view, view];
  const longer = await list(collection, address, listing.size + PAGE, listing).catch(complain);
  if (longer && mine === view) keepingPosition(() => show(longer));
});
moveByArrows(grid);
refresh();
