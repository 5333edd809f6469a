// The tiles of a grid of images, and moving among them by keyboard.

import { html, icon } from "./dom.js";
import { thumbnail } from "./pictures.js";

/** `action` says what a click on the picture does. */
export function card(api, image, action, click, ...controls) {
  const frame = html("span", { class: "frame" }, thumbnail(api, image));
  frame.style.setProperty("--ratio", image.width / image.height || 4 / 3);
  return html(
    "li",
    { class: "card", "data-id": image.id },
    html("button", { class: "picture", "aria-label": `${action} ${image.id}`, click }, frame),
    html("span", { class: "badges" }),
    html("div", { class: "caption" }, html("bdi", { class: "name", title: image.id }, image.id), ...controls),
  );
}

export const control = (sign, label, image, click) =>
  html("button", { class: `quiet ${sign}`, title: label, "aria-label": `${label}: ${image.id}`, click }, icon(sign));

/** A heading across a grid. */
export const divider = (title, note) =>
  html("li", { class: "divider" }, html("h3", {}, title), note && html("span", { class: "hint" }, note));

/** `badges` maps each one's class to its text, or to nothing. */
export function showBadges(node, badges) {
  const shown = Object.entries(badges).filter(([, text]) => text);
  node.querySelector(".badges").replaceChildren(...shown.map(([name, text]) => html("span", { class: name }, text)));
}

export const cardsIn = (grid) => [...grid.querySelectorAll(".card")];

export function focusCard(node, options) {
  node?.querySelector(".picture").focus(options);
}

export function moveByArrows(grid) {
  grid.addEventListener("keydown", (event) => {
    const here = event.target.closest(".card");
    if (!here || !event.key.startsWith("Arrow") || event.altKey || event.metaKey) return;
    event.preventDefault();
    const cards = cardsIn(grid);
    if (["ArrowLeft", "ArrowUp"].includes(event.key)) cards.reverse();
    const onward = cards.slice(cards.indexOf(here) + 1);
    if (["ArrowLeft", "ArrowRight"].includes(event.key)) return focusCard(onward[0]);
    const top = onward.find((each) => each.offsetTop !== here.offsetTop)?.offsetTop;
    const aside = (each) => Math.abs(each.offsetLeft - here.offsetLeft);
    focusCard(onward.filter((each) => each.offsetTop === top).sort((one, other) => aside(one) - aside(other))[0]);
  });
}
