// One image at full size, with its metadata. A part of it can be judged, or searched for.

import { overlap, sides } from "./boxes.js";
import { byId, html, setLabel } from "./dom.js";
import { flattened } from "./filter.js";
import { complain } from "./notices.js";
import { outlineOf } from "./outlines.js";
import { rendition } from "./pictures.js";
import { Stage } from "./stage.js";

const dialog = byId("detail");
let shown = null; // the image, and the part of it that is chosen

const stage = new Stage(byId("detail-stage"), byId("detail-regions"), {
  onBox: (box) => choose({ box }),
  onChange: ([box]) => choose({ box }),
  onRegion: (region, box) => choose(region === shown.part.region ? {} : { region, box }),
});

function choose(part) {
  shown.part = part;
  stage.select(part.region);
  stage.showBoxes(part.box && part.region === undefined ? [part.box] : []);
  setLabel(byId("detail-right"), part.box ? "This part is right" : "Right");
  setLabel(byId("detail-wrong"), part.box ? "This part is wrong" : "Wrong");
  setLabel(byId("detail-search"), part.box ? "Search for this part" : "Search with this picture");
}

/** A drawn box judges the region whose bounds fit it best. */
function regionIn(box, { regions }) {
  const fits = regions.map((region) => overlap(region.box, box));
  return fits.indexOf(Math.max(...fits));
}

function showFacts(image, score, filter) {
  const fact = (name, ...values) => [html("dt", {}, name), html("dd", {}, ...values)];
  const chip = ([field, value]) => {
    const click = () => (dialog.close(), filter({ [field]: value }));
    return html("button", { class: "value", title: "Show only images with this value", click }, String(value));
  };
  const fields = Map.groupBy(flattened(image.metadata ?? {}), ([field]) => field);
  byId("detail-facts").replaceChildren(
    ...fact("Size", `${image.width} × ${image.height}`),
    ...(score === undefined ? [] : fact("Score", score.toFixed(3))),
    ...[...fields].flatMap(([field, values]) => fact(field, ...values.map(chip))),
  );
}

/** Calls `search(query, boxes)`, `filter(condition)` and, if it is given, `judge(judgement)`. */
export async function openDetail(api, { id, score }, { search, filter, judge, judgement }) {
  const mine = (shown = {});
  const act = (button, action) => (byId(button).onclick = () => (dialog.close(), action(mine.part)));
  const judged = ({ region, box }) => region ?? (box && regionIn(box, mine.image));
  act("detail-right", (part) => judge({ id, relevant: true, region: judged(part) }));
  act("detail-wrong", (part) => judge({ id, relevant: false, region: judged(part) }));
  act("detail-search", ({ box }) => search({ imageId: id }, box ? [sides(box)] : []));
  byId("detail-title").textContent = id;
  byId("detail-judging").hidden = !judge;
  byId("detail-facts").replaceChildren();
  stage.clear();
  choose({});
  dialog.showModal();
  try {
    const image = (mine.image = await api.get("/image", { id }));
    const outlines = image.regions.map(async (_, region) => outlineOf(await rendition(api, image, "MASK", region)));
    const [picture, ...regions] = await Promise.all([rendition(api, image, "PREVIEW"), ...outlines]);
    if (mine !== shown) return;
    showFacts(image, score, filter);
    await stage.show(picture, regions);
    choose({ region: judgement?.region, box: image.regions[judgement?.region]?.box });
  } catch (error) {
    if (mine !== shown) return;
    dialog.close();
    complain(error);
  }
}
