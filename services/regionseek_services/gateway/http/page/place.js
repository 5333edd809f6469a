// Where the user was in each entry of the browser's history: how much was loaded, what was in view, and the focus.

import { randomId } from "./dom.js";

const STORED_AS = "regionseek-places";
const MOST_KEPT = 100;
const places = new Map(JSON.parse(sessionStorage.getItem(STORED_AS)));
let current = null; // the key of the entry on the screen, and how its view describes itself

export const newPlace = () => ({ place: randomId() });

/** An address that was typed has no key yet. */
export function placeKey() {
  if (!history.state?.place) history.replaceState(newPlace(), "");
  return history.state.place;
}

export const isPlaceShown = () => current?.key === placeKey();

/** What `describe` returned when the user last left this entry. */
export const recalled = () => places.get(placeKey()) ?? {};

/** Call this once the view is drawn. Returns whether the user has been here before. */
export function arrive(describe) {
  current = { key: placeKey(), describe };
  const { position, focused } = recalled();
  if (position) restore(position);
  cardOf(focused)?.querySelector(".picture").focus({ preventScroll: true });
  return Boolean(position);
}

export function leavePlace() {
  remember();
  current = null;
}

/** Keeps the same images in view while others come and go above them. */
export function keepingPosition(change) {
  const before = position();
  change();
  if (before.scroll > 0) restore(before);
}

const cards = () => [...document.querySelectorAll("main section:not([hidden]) .grid:not(.strip) > .card")];
const cardOf = (id) => id && cards().find((card) => card.dataset.id === id);

function position() {
  const anchor = cards().find((card) => card.getBoundingClientRect().top >= 0);
  return { scroll: scrollY, anchor: anchor?.dataset.id, top: anchor?.getBoundingClientRect().top };
}

function restore({ scroll, anchor, top }) {
  const card = scroll > 0 && cardOf(anchor);
  const distance = card ? card.getBoundingClientRect().top - top : scroll - scrollY;
  if (Math.abs(distance) >= 1) scrollBy(0, distance);
}

function remember() {
  if (!current) return;
  const focused = document.activeElement?.closest(".card")?.dataset.id;
  places.delete(current.key);
  places.set(current.key, { ...current.describe(), position: position(), focused });
  try {
    sessionStorage.setItem(STORED_AS, JSON.stringify([...places].slice(-MOST_KEPT)));
  } catch {
    // The storage is full. Back still finds its place, which only a reload would lose.
  }
}

history.scrollRestoration = "manual";
addEventListener("pagehide", remember);
