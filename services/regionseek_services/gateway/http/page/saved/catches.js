// Reading the saved searches, and one's matches from the event feed.

import { imagesById } from "../library/listing.js";

const LARGEST_PAGE = 1000;

/** The `searches`, the `chosen` one (or else the first), and the images of its newest `size` matches. */
export async function readSaved(api, id, size) {
  const { searches } = await api.get("/saved-searches");
  const chosen = searches.find((each) => each.id === id) ?? searches[0];
  const events = [];
  let page = { more: Boolean(chosen) };
  while (page.more && events.length < size) {
    const limit = Math.min(LARGEST_PAGE, size - events.length);
    page = await api.get("/events", { search: chosen.name, newestFirst: true, after: page.cursor, limit });
    events.push(...page.events);
  }
  return { searches, chosen, catches: await catchesOf(api, events), hasMore: page.more };
}

/** Each image that is still there, with its newest match. */
async function catchesOf(api, events) {
  const byImage = Map.groupBy(events, ({ imageId }) => imageId);
  const images = await imagesById(api, [...byImage.keys()]);
  return [...byImage]
    .filter(([id]) => images.has(id))
    .map(([id, [{ confidence, box, time }]]) => ({ ...images.get(id), confidence, box, time }));
}
