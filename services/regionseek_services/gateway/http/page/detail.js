// One image at full size, with its metadata. A part of it can be judged, or searched for.

import { closeImage } from "./address.js";
import { byId, html, icon, percent, setLabel } from "./dom.js";
import { flattened } from "./filters/fields.js";
import { deleteImages } from "./library/deleting.js";
import { editMetadata } from "./library/editing.js";
import { complain } from "./notices.js";
import { rendition } from "./pictures.js";
import { overlap, sides } from "./stage/boxes.js";
import { regionOutline } from "./stage/outlines.js";
import { matchLines, verdictLines } from "./stage/overlays.js";
import { Stage } from "./stage/stage.js";

const dialog = byId("detail");
let shown = null; // the image's id, the image once it has loaded, and the part of it that is chosen

const stage = new Stage(byId("detail-stage"), byId("detail-regions"), {
  onBox: (box) => choose({ box }),
  onChange: ([box]) => choose({ box }),
  onRegion: (region, box) => choose(region === shown.part.region ? {} : { region, box }),
});

export const closeDetail = () => dialog.close();

/**
 * `hit` has the `matches` to outline. Calls `search(query)`, `filter(condition)`, `changed(deletedIds)` after an edit,
 * and where they are given `combine(query)`, `judge(judgement)` and `unjudge(judgement)`.
 */
export async function openDetail(collection, id, { hit = {}, judgements = [], ...actions }) {
  const [mine, { api }] = [(shown = { id, hit }), collection];
  byId("detail-title").textContent = id;
  byId("detail-facts").replaceChildren();
  byId("detail-controls").inert = true;
  connect(collection, mine, actions);
  showJudgements(judgements, actions.unjudge);
  stage.clear();
  choose({});
  dialog.showModal();
  try {
    const image = (mine.image = await api.get("/image", { id }));
    const outlines = image.regions.map((_, region) => regionOutline(api, image, region));
    const [picture, ...regions] = await Promise.all([rendition(api, image, "PREVIEW"), ...outlines]);
    if (mine !== shown) return;
    showFacts(image, hit, actions.filter);
    await stage.show(picture, regions);
    const matches = hit.revision === image.revision ? hit.matches : [];
    stage.showLines([...matchLines(matches, regions), ...verdictLines(judgements, regions)]);
    byId("detail-controls").inert = false;
  } catch (error) {
    if (mine !== shown) return;
    dialog.close();
    complain(error);
  }
}

const afterClosing = (action) => () => closeImage().then(action);

function connect(collection, mine, { search, combine, judge, changed, filter }) {
  const query = () => ({ imageId: mine.id, boxes: mine.part.box ? [sides(mine.part.box)] : [] });
  const verdict = (relevant) => ({ id: mine.id, revision: mine.image.revision, relevant, region: chosenRegion(mine) });
  byId("detail-right").onclick = () => (judge(verdict(true)), closeImage());
  byId("detail-wrong").onclick = () => (judge(verdict(false)), closeImage());
  byId("detail-search").onclick = () => search(query());
  byId("detail-combine").onclick = afterClosing(() => combine(query()));
  byId("detail-delete").onclick = async () => {
    if (await deleteImages(collection, [mine.id])) closeImage().then(() => changed([mine.id]));
  };
  byId("detail-edit").onclick = () =>
    editMetadata(collection, [mine.id], async () => {
      changed();
      const image = await collection.api.get("/image", { id: mine.id }).catch(complain);
      if (image && mine === shown) showFacts(image, mine.hit, filter);
    });
  byId("detail-judging").hidden = !judge;
  byId("detail-combine").hidden = !combine;
}

/** A drawn box stands for the region whose bounds fit it best. */
function chosenRegion({ image, part: { region, box } }) {
  if (!box || region !== undefined) return region;
  const fits = image.regions.map((each) => overlap(each.box, box));
  return fits.indexOf(Math.max(...fits));
}

function choose(part) {
  shown.part = part;
  stage.select(part.region);
  stage.showBoxes(part.box && part.region === undefined ? [part.box] : []);
  setLabel(byId("detail-right"), part.box ? "This part is right" : "Right");
  setLabel(byId("detail-wrong"), part.box ? "This part is wrong" : "Wrong");
  setLabel(byId("detail-search"), part.box ? "Search for this part" : "Search with this picture");
}

function showJudgements(judgements, unjudge) {
  const row = (judgement) => {
    const verdict = judgement.relevant ? "right" : "wrong";
    const text = `${judgement.region === undefined ? "Marked" : `Region ${judgement.region + 1} is marked`} ${verdict}`;
    const click = afterClosing(() => unjudge?.(judgement));
    const remove = unjudge && html("button", { class: "quiet", "aria-label": `Remove: ${text}`, click }, "Remove");
    return html("li", { class: verdict }, icon(verdict), html("span", {}, text), remove);
  };
  byId("detail-verdicts").replaceChildren(...judgements.map(row));
}

function showFacts(image, { score, confidence, verified }, filter) {
  const fact = (name, ...values) => [html("dt", {}, name), html("dd", {}, ...values)];
  const chip = ([field, value]) => {
    const click = afterClosing(() => filter({ [field]: value }));
    return html("button", { class: "value", title: "Show only images with this value", click }, String(value));
  };
  const fields = Map.groupBy(flattened(image.metadata ?? {}), ([field]) => field);
  byId("detail-facts").replaceChildren(
    ...fact("Size", `${image.width} × ${image.height}`),
    ...(confidence === undefined ? [] : fact("Confidence", `${percent(confidence)}${verified ? ", verified" : ""}`)),
    ...(score === undefined ? [] : fact("Score", score.toFixed(3))),
    ...[...fields].flatMap(([field, values]) => fact(field, ...values.map(chip))),
  );
}

dialog.addEventListener("close", () => {
  if (dialog.open) return; // another image has been opened since
  shown = null;
  stage.clear();
  for (const name of ["detail-title", "detail-facts", "detail-verdicts"]) byId(name).replaceChildren();
  closeImage();
});
