// A query and its parts. It has an `image` or an `imageId`, `boxes` on that, `texts` and `unwantedTexts`.

import { sides } from "../stage/boxes.js";

export const NO_QUERY = { image: undefined, imageId: undefined, boxes: [], texts: [], unwantedTexts: [] };
export const hasPicture = ({ image, imageId }) => Boolean(image ?? imageId);
export const wantedBoxes = ({ boxes }) => boxes.filter((box) => !box.unwanted);
export const isSearchable = (query) => hasPicture(query) || query.texts.length > 0;

/** From a session's search, which lacks the picture if that was an `upload`. */
export function queryOf({ imageId, boxes, unwanted, text, texts, unwantedTexts }, upload) {
  return {
    image: upload,
    imageId,
    boxes: [...boxes, ...unwanted.map((box) => ({ ...box, unwanted: true }))],
    texts: text ? [text, ...texts] : texts,
    unwantedTexts,
  };
}

export function requestOf(query) {
  const unwanted = query.boxes.filter((box) => box.unwanted);
  return { ...query, boxes: wantedBoxes(query).map(sides), unwanted: unwanted.map(sides) };
}

export const pictureName = ({ image, imageId }) => imageId ?? image?.name ?? "Your picture";

/** A session's or a saved search's query in a few words. */
export function titleOf(search) {
  const query = queryOf(search);
  const picture = (query.imageId || "image" in search) && pictureName(query);
  const words = [...query.texts.map((text) => `“${text}”`), ...query.unwantedTexts.map((text) => `not “${text}”`)];
  return [picture, ...words].filter(Boolean).join(", ");
}

/** Colours go to the wanted boxes, or else one to the whole picture, and then to the texts. */
export const firstTextColour = (query) => wantedBoxes(query).length || Number(hasPicture(query));

/** Each has a `label`, the query `without` it, and a `colour` or the flag `unwanted`. */
export function partsOf(query) {
  const dropping = (name, item) => ({ ...query, [name]: query[name].filter((each) => each !== item) });
  const wanted = wantedBoxes(query);
  const picture = {
    label: wanted.length ? "Picture" : "Whole picture",
    colour: wanted.length ? undefined : 0,
    without: { ...NO_QUERY, texts: query.texts, unwantedTexts: query.unwantedTexts },
  };
  const unwanted = (name, item, label) => ({ label, unwanted: true, without: dropping(name, item) });
  return [
    ...(hasPicture(query) ? [picture] : []),
    ...wanted.map((box, index) => ({ label: `Box ${index + 1}`, colour: index, without: dropping("boxes", box) })),
    ...query.texts.map((text, index) => ({
      label: `“${text}”`,
      colour: firstTextColour(query) + index,
      without: dropping("texts", text),
    })),
    ...query.boxes.filter((box) => box.unwanted).map((box, n) => unwanted("boxes", box, `Not box ${n + 1}`)),
    ...query.unwantedTexts.map((text) => unwanted("unwantedTexts", text, `Not “${text}”`)),
  ];
}
