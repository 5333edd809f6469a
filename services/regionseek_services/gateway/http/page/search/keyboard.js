// The keys of the search view.

import { cardsIn, focusCard, moveByArrows } from "../cards.js";
import { byId } from "../dom.js";

const TYPING = "input:not([type=radio]), select, dialog, .box";

export const focusFirstHit = (options) => focusCard(cardsIn(byId("hits"))[0], options);

document.addEventListener("keydown", (event) => {
  if (byId("search").hidden || event.target.closest(TYPING) || event.ctrlKey || event.metaKey || event.altKey) return;
  const [key, card] = [event.key.toLowerCase(), event.target.closest(".card")];
  if (key === "r") byId("refine").click();
  else if (key === "u") byId("undo").click();
  else if (card && (key === "y" || key === "n")) {
    card.querySelector(key === "y" ? "button.right" : "button.wrong").click();
    const cards = cardsIn(card.parentElement);
    focusCard(cards[cards.indexOf(card) + 1]);
  } else if (!card && ["arrowleft", "arrowright", "y", "n"].includes(key) && !event.target.matches("input")) {
    focusFirstHit();
  }
});
["hits", "suggestions"].map(byId).forEach(moveByArrows);
