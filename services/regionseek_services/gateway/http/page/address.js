// The page's address. It names the collection, a view of it or a session, and the image that is open over that.

import { leavePlace, newPlace, placeKey } from "./place.js";

let closing = null;
let browsed = null; // the address and place of the latest view that was no search

/** Any of `collection`, `view`, `session`, `saved`, `name`, `order` and `image`, and always `where`. */
export function readAddress() {
  const { where, ...parts } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  try {
    return { ...parts, where: JSON.parse(where) ?? {} };
  } catch {
    return { ...parts, where: {} }; // an address that was cut short still opens the collection
  }
}

function addressOf({ where = {}, ...parts }) {
  const filter = Object.keys(where).length > 0 && JSON.stringify(where);
  return `#${new URLSearchParams(Object.entries({ ...parts, where: filter }).filter(([, value]) => value))}`;
}

const announce = () => dispatchEvent(new PopStateEvent("popstate"));

/** Adds an entry to the history, for what the page is about to show by itself. */
export function noteAddress(address, { replace = false, state = newPlace() } = {}) {
  leavePlace();
  history[replace ? "replaceState" : "pushState"](state, "", addressOf(address));
}

export function goTo(address, { replace = location.hash === addressOf(address), state } = {}) {
  noteAddress(address, { replace, state });
  announce();
}

export function noteBrowsing(collection) {
  browsed = { address: { ...readAddress(), collection, image: undefined }, state: { place: placeKey() } };
}

/** To the place where the user was browsing, unless the search has changed the filter since. */
export function goBackToBrowsing(collection, where) {
  const isSame =
    browsed?.address.collection === collection && addressOf({ where }) === addressOf({ where: browsed.address.where });
  if (isSame) goTo(browsed.address, { state: browsed.state });
  else goTo({ collection, where });
}

/** An open image has a history entry of its own, so that Back closes it. */
export function openImage(image) {
  history.pushState({ ...history.state, over: true }, "", addressOf({ ...readAddress(), image }));
  announce();
}

/** Resolves once the history is back at the view beneath. */
export async function closeImage() {
  const { image, ...beneath } = readAddress();
  if (!image) return;
  if (!history.state?.over) {
    history.replaceState(history.state, "", addressOf(beneath));
    return announce();
  }
  closing ??= new Promise((resolve) => {
    addEventListener("popstate", resolve, { once: true });
    history.back();
  });
  await closing;
  closing = null;
}
