// The query's panel: a chip for each part, the picture with its boxes, and how much each part has come to matter.

import { unless } from "../api.js";
import { byId, html, icon, percent } from "../dom.js";
import { fromBase64 } from "../pictures.js";
import { SAME_BOX, freeBox, overlap, partClass } from "../stage/boxes.js";
import { outlineOf } from "../stage/outlines.js";
import { Stage } from "../stage/stage.js";
import { NO_QUERY, hasPicture, partsOf, pictureName, wantedBoxes } from "./parts.js";

const HINTS = {
  whole: "Drag a box around a thing, or click a region.",
  learned: "The brighter a region, the more it has come to matter. Drag a box to search anew for one thing.",
  boxes: "Results show everything that is boxed. Drag a box to move it; hold Shift to draw inside one.",
};
const isUnwanted = () => byId("part-kind").querySelector(":checked").value === "unwanted";
const soleText = (query) => (!hasPicture(query) && query.texts.length === 1 ? query.texts[0] : "");

function hidePicture(hidden) {
  for (const name of ["query-picture", "add-box"]) byId(name).hidden = hidden;
}

export class QueryPanel {
  query = NO_QUERY;
  #session = null;
  #picture; // the upload or id on the stage: null for none, and undefined until that is settled
  #regions = [];

  /** Calls `change(query)` when the user has changed it. */
  constructor(change) {
    const setBoxes = (boxes) => change({ ...this.query, boxes });
    const addBox = (box) => setBoxes([...this.query.boxes, { ...box, unwanted: isUnwanted() }]);
    const toggleBox = (box) => {
      const others = this.query.boxes.filter((each) => overlap(each, box) < SAME_BOX);
      return others.length < this.query.boxes.length ? setBoxes(others) : addBox(box);
    };
    this.change = change;
    this.stage = new Stage(byId("query-stage"), byId("region-list"), {
      onBox: addBox,
      onRegion: (_, piece) => toggleBox(piece),
      onChange: setBoxes,
    });
    byId("add-box").addEventListener("click", () => {
      const box = freeBox(this.query.boxes);
      addBox(box);
      this.stage.focusBox(box);
    });
    byId("more-words").addEventListener("submit", (event) => {
      event.preventDefault();
      const [input, kind] = [event.target.elements.words, isUnwanted() ? "unwantedTexts" : "texts"];
      if (!input.value.trim()) return;
      change({ ...this.query, [kind]: [...new Set([...this.query[kind], input.value.trim()])] });
      input.value = "";
      input.blur(); // or the keys that mark results would be typed into it
    });
    byId("add-picture").addEventListener("click", () => byId("added-file").click());
    byId("added-file").addEventListener("change", ({ target }) => {
      if (target.files.length) change({ ...this.query, image: target.files[0] });
      target.value = "";
    });
  }

  clear() {
    [this.query, this.#session, this.#picture, this.#regions] = [NO_QUERY, null, undefined, []];
    for (const name of ["query-title", "query-parts"]) byId(name).replaceChildren();
    byId("part-kind").querySelector("input").checked = true;
    byId("more-words").reset();
    this.stage.clear();
  }

  /** Takes over the new name of a stored picture. */
  follow({ imageId }) {
    if (this.query.imageId === this.#session?.query.imageId) this.query = { ...this.query, imageId };
  }

  /** With a `session` of this query, its weights are shown too. */
  show(collection, query, session = null) {
    if (session && this.stage.editing) return;
    if (soleText(query) !== soleText(this.query)) byId("words").elements.words.value = soleText(query);
    const boxes = [...wantedBoxes(query), ...query.boxes.filter((box) => box.unwanted)];
    [this.query, this.#session] = [{ ...query, boxes }, session];
    const picture = query.image ?? query.imageId ?? null;
    if (picture !== this.#picture) this.#load(collection.api, picture);
    byId("query-title").textContent = picture ? pictureName(query) : "Your words";
    byId("more-words").hidden = !collection.readsText;
    byId("add-picture").hidden = Boolean(picture);
    this.stage.showBoxes(boxes.map((box, index) => ({ ...box, label: box.unwanted ? "Not" : `${index + 1}` })));
    this.#showWeights();
  }

  /** A stored picture leaves the screen once it is taken down. */
  async checkPicture(api) {
    const { imageId: id } = this.query;
    if (!id || (await api.get("/image", { id }).catch(unless("NotFound"))) || id !== this.query.imageId) return;
    hidePicture(true);
    this.stage.clear();
  }

  async #load(api, picture) {
    [this.#picture, this.#regions] = [picture, []];
    this.stage.clear();
    hidePicture(!picture);
    if (!picture) return;
    try {
      const { image, imageId } = this.query;
      const { regions, preview } = await api.post("/describe", { image, imageId });
      const outlines = await Promise.all(regions.map(({ mask }) => outlineOf(fromBase64(mask))));
      if (picture !== this.#picture) return;
      await this.stage.show(fromBase64(preview), outlines);
      this.#regions = regions;
      this.#showWeights();
    } catch (error) {
      // A picture that is at fault fails the search too, which says why. A stored one may have been deleted since.
      if (picture !== this.#picture) return;
      hidePicture(true);
      if (error.isPassing) this.#picture = undefined;
    }
  }

  #showWeights() {
    const { regions = [], rounds = [] } = this.#session ?? {};
    const whole = !wantedBoxes(this.query).length;
    const ofPicture = regions.slice(0, Math.max(0, regions.length - this.query.texts.length));
    this.stage.showWeights(whole && regions.length ? this.#weights(ofPicture) : [], whole && rounds.length > 0);
    byId("query-hint").textContent = HINTS[whole ? (rounds.length ? "learned" : "whole") : "boxes"];
    this.#showParts(!whole && regions.length > 1 && rounds.length ? regions.map((region) => region.weight) : []);
  }

  /** `weights` are by colour. */
  #showParts(weights) {
    const chip = ({ label, colour, unwanted, without }) => {
      const kind = unwanted ? "unwanted" : colour === undefined ? "" : partClass(colour);
      const weight = colour in weights && html("small", { title: "How much it matters" }, percent(weights[colour]));
      const about = { class: `chip ${kind}`, "aria-label": `Remove ${label}`, click: () => this.change(without) };
      return html("li", {}, html("button", about, html("span", {}, label), weight, icon("close")));
    };
    byId("query-parts").replaceChildren(...partsOf(this.query).map(chip));
  }

  /** After a reload an upload is described from its preview, and may fall into slightly different regions. */
  #weights(parts) {
    const same = (part, index) => this.#regions[index] && overlap(part.box, this.#regions[index].box) >= SAME_BOX;
    if (parts.every(same)) return parts.map((part) => part.weight);
    const weights = this.#regions.map(() => 0);
    for (const part of weights.length ? parts : []) {
      const fit = ({ box, area }) => overlap(box, part.box) + Math.min(area, part.area) / Math.max(area, part.area);
      const fits = this.#regions.map(fit);
      weights[fits.indexOf(Math.max(...fits))] += part.weight;
    }
    return weights;
  }
}
