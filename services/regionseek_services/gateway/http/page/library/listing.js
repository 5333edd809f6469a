// Listing the images that an address asks for.

import { inBatches } from "../api.js";
import { narrowed } from "../filters/conditions.js";

const LARGEST_PAGE = 1000;
const IDS_IN_A_URL = 50;

export const filterOf = ({ where, name }) => (name ? narrowed(where, { $id: { $icontains: name } }) : where);

/** The first `size` images, or as many as there are, going on from an `earlier` listing. */
export async function list({ api, fields }, address, size, earlier = { images: [] }) {
  const where = filterOf(address);
  const [{ count }, known] = await Promise.all([
    api.get("/images/count", { where }),
    fields.list().catch(() => []), // the images can be browsed while the index is down
  ]);
  let { images, pageToken } = earlier;
  do {
    const limit = Math.min(LARGEST_PAGE, size - images.length);
    const page = await api.get("/images", { where, orderBy: address.order, pageToken, limit });
    [images, pageToken] = [[...images, ...page.images], page.nextPageToken];
  } while (pageToken && images.length < size);
  return { images, pageToken, size, count: Number(count), fields: known };
}

/** Those of these images that are still there, by id. */
export async function imagesById(api, ids) {
  const found = new Map();
  const read = async (batch) => {
    const { images } = await api.get("/images", { where: { $id: { $in: batch } } });
    for (const image of images) found.set(image.id, image);
  };
  await inBatches(ids, read, IDS_IN_A_URL);
  return found;
}
