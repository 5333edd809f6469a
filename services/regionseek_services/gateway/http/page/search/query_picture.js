// A small picture of a search's query: its image with the boxes on it, or else its words.

import { html, svg } from "../dom.js";
import { showBlob, thumbnail, whenNearby } from "../pictures.js";
import { partClass } from "../stage/boxes.js";
import { UNIT_SQUARE } from "../stage/outlines.js";
import { rectangle } from "../stage/overlays.js";
import { titleOf } from "./parts.js";

/** An uploaded picture is read from `uploadPath`. */
export function queryPicture(api, search, uploadPath) {
  if (!search.imageId && !("image" in search)) return html("span", { class: "quote" }, titleOf(search));
  const image = search.imageId ? thumbnail(api, { id: search.imageId }) : html("img", { alt: "" });
  if (!search.imageId) whenNearby(image, async () => showBlob(image, await api.picture(uploadPath)));
  const boxes = search.boxes.map((box, index) => svg("path", { d: rectangle(box), class: partClass(index) }));
  const frame = html("span", { class: "frame" }, image, svg("svg", { class: "lines", ...UNIT_SQUARE }, ...boxes));
  image.addEventListener("load", () => frame.style.setProperty("--ratio", image.naturalWidth / image.naturalHeight));
  return frame;
}
