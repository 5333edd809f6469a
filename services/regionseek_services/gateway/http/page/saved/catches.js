// Reading the saved searches, and one's matches from the event feed.

const PAGE = 60; // of ids, which have to fit in a URL

/** The `searches`, the `chosen` one (or else the first), and the images of its newest `size` matches. */
export async function readSaved(api, id, size) {
  const { searches } = await api.get("/saved-searches");
  const chosen = searches.find((each) => each.id === id) ?? searches[0];
  const catches = new Map();
  let page = { more: Boolean(chosen) };
  for (let read = 0; read < size && page.more; read += PAGE) {
    page = await api.get("/events", { search: chosen.name, newestFirst: true, after: page.cursor, limit: PAGE });
    for (const caught of await withImages(api, page.events))
      if (!catches.has(caught.id)) catches.set(caught.id, caught);
  }
  return { searches, chosen, catches: [...catches.values()], hasMore: page.more };
}

/** Images that have gone since are left out. */
async function withImages(api, events) {
  if (!events.length) return [];
  const { images } = await api.get("/images", { where: { $id: { $in: events.map(({ imageId }) => imageId) } } });
  return events.flatMap(({ imageId, confidence, box, time }) =>
    images.filter(({ id }) => id === imageId).map((image) => ({ ...image, confidence, box, time })),
  );
}
