// The tiles of a grid of images, and moving among them by keyboard.

import { partClass } from "./boxes.js";
import { html, icon, svg } from "./dom.js";
import { verdictOf } from "./judgements.js";
import { UNIT_SQUARE, outlineOf } from "./outlines.js";
import { rendition, thumbnail, whenNearby } from "./pictures.js";

function card(api, image, action, open, ...controls) {
  const frame = html("span", { class: "frame" }, thumbnail(api, image));
  frame.style.setProperty("--ratio", image.width / image.height);
  return html(
    "li",
    { class: "card", "data-id": image.id },
    html("button", { class: "picture", "aria-label": `${action} ${image.id}`, click: open }, frame),
    html("div", { class: "caption" }, html("bdi", { class: "name", title: image.id }, image.id), ...controls),
  );
}

const control = (sign, label, image, click) =>
  html("button", { class: `quiet ${sign}`, title: label, "aria-label": `${label}: ${image.id}`, click }, icon(sign));

export const imageCard = (api, image, { search, open }) =>
  card(api, image, "Search with", search, control("info", "Details", image, open));

/** `matches` are the ones to outline. */
export function hitCard(api, hit, matches, { open, mark }) {
  const verdicts = [
    control("right", "Right", hit, () => mark(true)),
    control("wrong", "Wrong", hit, () => mark(false)),
  ];
  const node = card(api, hit, "Look at", open, ...verdicts);
  whenNearby(node, async () => {
    const outline = async ({ region }) => (await outlineOf(await rendition(api, hit, "MASK", region))).main;
    const paths = await Promise.all(matches.map(outline)).catch(() => []); // the image has gone meanwhile
    if (!paths.length) return;
    const lines = paths.map((d, order) => svg("path", { d, class: `match ${partClass(matches[order].part)}` }));
    const lit = paths.map((d) => svg("path", { d }));
    const rest = svg("svg", { class: "rest", ...UNIT_SQUARE }, svg("rect", { width: 1, height: 1 }), ...lit);
    node.querySelector(".frame").append(rest, svg("svg", { class: "matches", ...UNIT_SQUARE }, ...lines));
  });
  return node;
}

export function showVerdict(node, judgements, locked) {
  node.dataset.verdict = verdictOf(judgements);
  node.toggleAttribute("data-part", Boolean(judgements?.some(({ region }) => region !== undefined)));
  for (const name of ["right", "wrong"]) {
    Object.assign(node.querySelector(`.${name}`), { ariaPressed: node.dataset.verdict === name, disabled: locked });
  }
}

export function focusCard(node) {
  node?.querySelector(".picture").focus();
}

export function moveByArrows(grid) {
  grid.addEventListener("keydown", (event) => {
    const cards = [...grid.children];
    const columns = cards.filter((each) => each.offsetTop === cards[0].offsetTop).length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    focusCard(cards[cards.indexOf(event.target.closest(".card")) + step]);
  });
}
