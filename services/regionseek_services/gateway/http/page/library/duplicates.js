// The view of the collection's duplicates: the copies of each picture side by side, the largest first.

import { goTo } from "../address.js";
import { divider, moveByArrows, showBadges } from "../cards.js";
import { openDetail } from "../detail.js";
import { byId, counted, showItems } from "../dom.js";
import { showFilter } from "../filters/chips.js";
import { narrowed } from "../filters/conditions.js";
import { complain, showMessage } from "../notices.js";
import { keepingPosition } from "../place.js";
import { imagesById } from "./listing.js";
import { select, selectableCard, selectedIds, showSelection, startSelecting, stopSelecting } from "./selection.js";

const GROUPS_AT_A_TIME = 30;
const [grid, message, more] = ["duplicate-grid", "duplicates-message", "more-duplicates"].map(byId);
let view = null; // the collection, the filter, how to search, and the scan

/** A scan is slow, so its findings are what is recalled. */
export const describe = () => ({ scan: view.scan, selected: selectedIds() });

export async function load(collection, { where }, { scan, selected }, search) {
  const { count } = await collection.api.get("/images/count", { where });
  if (scan) leaveOut(scan, await changedSince(collection, scan));
  return () => {
    view = { collection, where, search, count: Number(count) };
    view.scan = scan ?? { groups: [], examined: 0, pageToken: "", done: false, wanted: GROUPS_AT_A_TIME };
    startSelecting(grid, collection, drop, selected);
    showFilter(byId("duplicates-filter"), collection, where, filter);
    look(view);
  };
}

export function close() {
  view = null;
  stopSelecting();
  for (const node of [grid, byId("duplicates-filter")]) node.replaceChildren();
}

export function inspect(id) {
  const { collection, search, where } = view;
  openDetail(collection, id, { search, filter: (condition) => filter(narrowed(where, condition)), changed: drop });
}

const filter = (where) => goTo({ collection: view.collection.name, view: "duplicates", where });
const isLooking = ({ done, groups, wanted }) => !done && groups.length < wanted;

async function look(mine) {
  const { collection, where, scan } = mine;
  show();
  try {
    while (isLooking(scan)) {
      const page = await collection.api.post("/duplicates", { where, pageToken: scan.pageToken });
      if (mine !== view) return;
      scan.groups = page.groups.reduce((groups, { images }) => joined(groups, images), scan.groups);
      scan.examined += page.examined;
      [scan.pageToken, scan.done] = [page.nextPageToken, !page.nextPageToken];
      keepingPosition(show);
    }
  } catch (error) {
    const actions = { "Try again": () => look(view) };
    if (mine === view)
      showMessage(message, { sign: "trouble", title: "The scan stopped", text: error.message, actions });
  }
}

/** Groups that share an image are one group. */
function joined(groups, images) {
  const touching = groups.filter((group) => group.some(({ id }) => images.some((image) => image.id === id)));
  const members = new Map([...touching.flat(), ...images].map((image) => [image.id, image]));
  const group = [...members.values()].sort((one, other) => other.width * other.height - one.width * one.height);
  if (!touching.length) return [...groups, group];
  return groups.flatMap((each) => (each === touching[0] ? [group] : touching.includes(each) ? [] : [each]));
}

/** The ids of the images that have been deleted or replaced since they were found. */
async function changedSince({ api }, { groups }) {
  const found = groups.flat();
  const now = await imagesById(
    api,
    found.map(({ id }) => id),
  );
  return found.filter(({ id, revision }) => now.get(id)?.revision !== revision).map(({ id }) => id);
}

function leaveOut(scan, ids) {
  const gone = new Set(ids);
  const groups = scan.groups.map((group) => group.filter(({ id }) => !gone.has(id))).filter(({ length }) => length > 1);
  Object.assign(scan, { groups, wanted: scan.wanted - (scan.groups.length - groups.length) });
}

function drop(ids = []) {
  if (!view) return;
  leaveOut(view.scan, ids);
  keepingPosition(show);
}

function show() {
  const { collection, search, scan, count } = view;
  const rows = scan.groups.flatMap((group) => [{ group }, ...group.map((image) => ({ image }))]);
  const keyOf = ({ group, image }) => (group ? `${group.length} of ${group[0].id}` : `${image.revision} ${image.id}`);
  showItems(grid, rows, keyOf, ({ group, image }) => {
    if (group) return divider(`${group.length} copies`);
    const node = selectableCard(collection.api, image, search);
    showBadges(node, { size: `${image.width} × ${image.height}` });
    return node;
  });
  showSelection();
  const progress = `${scan.examined.toLocaleString("en")} of ${counted(Math.max(count, scan.examined), "image")} examined`;
  byId("duplicates-title").textContent = `${counted(scan.groups.length, "picture")} with copies`;
  byId("duplicates-hint").textContent = progress;
  byId("select-copies").hidden = !scan.groups.length;
  more.hidden = scan.done || isLooking(scan);
  const none = scan.done && !scan.groups.length ? { sign: "right", title: "No duplicates" } : {};
  showMessage(message, isLooking(scan) ? { title: "Looking for copies", text: progress } : none);
}

// If a group's largest image had gone meanwhile, this would select the last copies of its picture.
byId("select-copies").addEventListener("click", async () => {
  const mine = view;
  const changed = await changedSince(mine.collection, mine.scan).catch(complain);
  if (!changed || mine !== view) return;
  drop(changed);
  select(view.scan.groups.flatMap((group) => group.slice(1).map(({ id }) => id)));
});
more.addEventListener("click", () => {
  view.scan.wanted = view.scan.groups.length + GROUPS_AT_A_TIME;
  look(view);
});
moveByArrows(grid);
