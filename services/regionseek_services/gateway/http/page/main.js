// Shows the view that the address names, and connects the page's parts.

import { acceptPictures } from "./adding/incoming.js";
import { upload, watchIndexing } from "./adding/indexing.js";
import { closeImage, goTo, noteAddress, noteBrowsing, readAddress } from "./address.js";
import { askForCollection, listCollections, showCollections } from "./collections.js";
import { closeDetail } from "./detail.js";
import { byId } from "./dom.js";
import { watchDownloads } from "./downloads.js";
import { onKeyChange } from "./key.js";
import * as duplicates from "./library/duplicates.js";
import * as images from "./library/images.js";
import { showMessage } from "./notices.js";
import { arrive, isPlaceShown, leavePlace, recalled } from "./place.js";
import * as saved from "./saved/saved.js";
import * as recent from "./search/recent.js";
import * as searching from "./search/search.js";
import { watchCollection } from "./watching.js";

/**
 * Each view is a module. `load(collection, address, recalled, search)` fetches what it needs, and resolves to a function
 * that draws it. `describe()` gives what to recall on coming back, `inspect(id)` opens an image, and `close()` empties it.
 */
const TABS = { images, duplicates, recent, saved };
const VIEWS = { ...TABS, search: searching };
const WAITING_MILLISECONDS = 1500;
const words = byId("words").elements.words;
let collection = null;
let view = null;
let visit = null; // the address that is being loaded
let waiting;

function showView(name, message) {
  visit = null;
  if (view || name) for (const dialog of document.querySelectorAll("dialog[open]:not(#key)")) dialog.close();
  if (view !== VIEWS[name]) view?.close();
  view = VIEWS[name];
  for (const each in VIEWS) byId(each).hidden = each !== name;
  for (const tab of byId("tabs").children) tab.ariaCurrent = tab.value === name;
  byId("tabs").hidden = !view || view === searching;
  words.value = "";
  showMessage(byId("message"), message);
}

function enter(chosen, collections = []) {
  collection = chosen;
  showCollections(collections, chosen);
  document.title = chosen ? `${chosen.name} · RegionSeek` : "RegionSeek";
  document.body.dataset.role = chosen?.role ?? "";
  byId("actions").hidden = !chosen;
  byId("words").hidden = !chosen?.readsText;
  document.body.toggleAttribute("data-deep", Boolean(chosen?.isDeep));
  searching.noteCounts(null);
  watchIndexing(chosen, (counts) => [images, searching].forEach((each) => each.noteCounts(counts)));
  watchCollection(chosen, () => (clearScreen(), followAddress()));
}

function clearScreen() {
  leavePlace();
  enter(null);
  showView(null, { title: "Loading" });
}

async function search(query) {
  await closeImage();
  const { session, where: listed } = readAddress();
  const where = searching.currentFilter() ?? listed;
  noteAddress({ collection: collection.name, where }, { replace: view === searching && !session });
  showView("search");
  searching.start(collection, query, where, search);
}

async function followAddress() {
  if (isPlaceShown()) return showImage();
  leavePlace();
  const address = (visit = readAddress());
  clearTimeout(waiting);
  try {
    if (!collection || collection.name !== address.collection) {
      const collections = await listCollections();
      if (address !== visit) return;
      enter(chosenBy(address, collections), collections);
      if (!collection) return showNoCollection(address.collection, collections.length > 0);
    }
    const name = address.session ? "search" : Object.hasOwn(TABS, address.view) ? address.view : "images";
    const draw = await VIEWS[name].load(collection, address, recalled(), search);
    if (address !== visit) return;
    showView(name);
    draw();
    if (!arrive(view.describe)) scrollTo(0, 0);
    if (view !== searching) noteBrowsing(collection.name);
    showImage();
  } catch (error) {
    if (address === visit) showFailure(error, address);
  }
}

function chosenBy(address, collections) {
  if (address.collection) return collections.find(({ name }) => name === address.collection);
  return collections.find(({ followed }) => followed) ?? collections[0];
}

function showImage() {
  const { image } = readAddress();
  if (image) view.inspect?.(image);
  else closeDetail();
}

function showFailure(error, address) {
  const browse = { "Browse the collection": () => goTo({ collection: address.collection }) };
  if (address.session && error.kind === "NotFound") {
    const text = "It has expired, or it was started with another key.";
    return showView(null, { sign: "trouble", title: "This search is gone", text, actions: browse });
  }
  const actions = error.isPassing ? { "Try again": followAddress } : browse;
  showView(null, { sign: "trouble", title: "Something went wrong", text: error.message, actions });
  if (error.isPassing) waiting = setTimeout(followAddress, 2 * WAITING_MILLISECONDS);
}

function showNoCollection(named, hasOthers) {
  if (hasOthers) {
    const text = `There is no collection named ${named}, or this key may not use it.`;
    const actions = { "See the others": () => goTo({}) };
    return showView(null, { sign: "trouble", title: "No such collection", text, actions });
  }
  const text =
    "If the server has just started on a folder, it is fetching its model, and this page will go on by itself.";
  showView(null, { sign: "picture", title: "No collection yet", text, actions: { "Create one": askForCollection } });
  waiting = setTimeout(followAddress, WAITING_MILLISECONDS);
}

acceptPictures({
  search: (image) => search({ image }),
  add: upload,
  maySearch: () => Boolean(collection),
  mayAdd: () => collection?.role !== "ROLE_READ",
});
byId("words").addEventListener("submit", (event) => {
  event.preventDefault();
  if (!words.value.trim()) return;
  words.blur(); // or the keys that mark results would be typed into it
  search({ texts: [words.value.trim()] });
});
byId("home").addEventListener("click", (event) => {
  event.preventDefault();
  goTo({ collection: collection?.name });
});
for (const tab of byId("tabs").children) {
  const name = tab.value === "images" ? undefined : tab.value;
  tab.addEventListener("click", () => goTo({ collection: collection.name, view: name, where: readAddress().where }));
}
onKeyChange({ lost: clearScreen, given: followAddress });
addEventListener("popstate", followAddress);
showMessage(byId("message"), { title: "Loading" });
followAddress();
watchDownloads();
