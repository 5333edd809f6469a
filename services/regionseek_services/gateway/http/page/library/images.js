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
import { selectableCard, selectedIds, showSelection, startSelecting, stopSelecting } from "./selection.js";

const [PAGE, LARGEST_PAGE] = [60, 1000];
const [LEAST_PAUSE_MILLISECONDS, REST] = [4000, 20]; // refreshing takes at most a twentieth of the time
const [grid, message, more] = ["image-grid", "images-message", "more-images"].map(byId);
let view = null; // the collection, the address, how to search, and the listing
let indexing = false;

export const describe = () => ({ size: view.listing.size, selected: selectedIds() });

export async function load(collection, address, { size = PAGE, selected }, search) {
  const listing = await list(collection.api, address, size);
  return () => {
    view = { collection, address, search };
    startSelecting(grid, collection, refresh, selected);
    showFilter(byId("images-filter"), collection, address.where, (where) => change({ where }));
    show(listing);
  };
}

export function close() {
  view = null;
  stopSelecting();
  for (const node of [grid, byId("images-filter"), byId("images-title")]) node.replaceChildren();
}

export function inspect(id) {
  const filter = (condition) => change({ where: narrowed(view.address.where, condition) });
  openDetail(view.collection, id, { search: view.search, filter, changed: refresh });
}

export function noteCounts({ pending }) {
  indexing = pending > 0;
  refresh();
}

const change = (changes, options) => goTo({ ...view.address, image: undefined, ...changes }, options);

/** The first `size` images, or as many as there are, going on from an `earlier` listing. */
async function list(api, { where }, size, earlier = { images: [] }) {
  let { images, pageToken } = earlier;
  const { count } = await api.get("/images/count", { where });
  do {
    const page = await api.get("/images", { where, pageToken, limit: Math.min(LARGEST_PAGE, size - images.length) });
    [images, pageToken] = [[...images, ...page.images], page.nextPageToken];
  } while (pageToken && images.length < size);
  return { images, pageToken, size, count: Number(count) };
}

function show(listing) {
  const { collection, search } = Object.assign(view, { listing });
  const images = [...new Map(listing.images.map((image) => [image.id, image])).values()];
  const make = (image) => selectableCard(collection.api, image, search);
  showItems(grid, images, ({ id, revision }) => `${revision} ${id}`, make);
  showSelection();
  byId("images-title").textContent = counted(listing.count, "image");
  more.hidden = !listing.pageToken;
  byId("images-hint").hidden = !images.length;
  showMessage(message, images.length ? {} : emptiness());
}

function emptiness() {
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
  const fresh = await list(collection.api, address, listing.size);
  if (listing === view?.listing) keepingPosition(() => show(fresh));
  return Math.max(LEAST_PAUSE_MILLISECONDS, REST * (performance.now() - began));
});

more.addEventListener("click", async () => {
  const [mine, { collection, address, listing }] = [view, view];
  const longer = await list(collection.api, address, listing.size + PAGE, listing).catch(complain);
  if (longer && mine === view) keepingPosition(() => show(longer));
});
moveByArrows(grid);
refresh();
