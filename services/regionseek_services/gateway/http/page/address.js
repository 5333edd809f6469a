// The page's address. It names the collection, a view of it or a session, and the image that is open over that.

import { leavePlace, newPlace } from "./place.js";

let closing = null;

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
export function noteAddress(address, { replace = false } = {}) {
  leavePlace();
  history[replace ? "replaceState" : "pushState"](newPlace(), "", addressOf(address));
}

export function goTo(address, { replace = location.hash === addressOf(address) } = {}) {
  noteAddress(address, { replace });
  announce();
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
