// A hit's tile: its picture with the matches outlined, its confidence, and the buttons that mark it.

import { card, control, showBadges } from "../cards.js";
import { percent, svg } from "../dom.js";
import { whenNearby } from "../pictures.js";
import { UNIT_SQUARE, regionOutline } from "../stage/outlines.js";
import { matchLines, pathOf } from "../stage/overlays.js";
import { verdictOf } from "./judgements.js";

/** Calls `open(id)`, `mark(hit, relevant)` and, if it is given, `dismiss(id)`. */
export function hitCard(api, hit, matches, { open, mark, dismiss }) {
  const controls = [
    control("right", "Right", hit, () => mark(hit, true)),
    control("wrong", "Wrong", hit, () => mark(hit, false)),
    dismiss && control("hide", "Dismiss", hit, () => dismiss(hit.id)),
  ];
  const node = card(api, hit, "Look at", () => open(hit.id), ...controls);
  if (matches.length) whenNearby(node, () => outline(node, api, hit, matches));
  return node;
}

async function outline(node, api, hit, matches) {
  const regions = [...new Set(matches.filter((match) => !match.boxed).map((match) => match.region))];
  const loading = regions.map(async (region) => [region, await regionOutline(api, hit, region)]);
  const outlines = Object.fromEntries(await Promise.all(loading));
  const lit = matches.map((match) => svg("path", { d: pathOf(match, outlines) }));
  const rest = svg("svg", { class: "rest", ...UNIT_SQUARE }, svg("rect", { width: 1, height: 1 }), ...lit);
  const lines = svg("svg", { class: "lines", ...UNIT_SQUARE }, ...matchLines(matches, outlines));
  node.querySelector(".frame").append(rest, lines);
}

export function updateHitCard(node, { confidence, verified }, { judgements, locked, group }) {
  node.dataset.verdict = verdictOf(judgements);
  for (const name of ["right", "wrong"]) {
    const button = node.querySelector(`button.${name}`);
    Object.assign(button, { ariaPressed: node.dataset.verdict === name, disabled: locked });
  }
  showBadges(node, {
    verified: verified && "Verified",
    confidence: confidence !== undefined && percent(confidence),
    group,
    part: judgements?.some(({ region }) => region !== undefined) && "Part marked",
  });
}
