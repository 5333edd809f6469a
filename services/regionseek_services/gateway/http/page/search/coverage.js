// Saying so when the results cover only part of a library that is being indexed.

import { counted } from "../dom.js";
import { showBanner } from "../notices.js";

let counts = null;
let ranking = null; // the counts when the hits were ranked, and how to rank them again

export function noteCounts(latest) {
  counts = latest;
  if (ranking) ranking.counts ??= counts;
  show();
}

export function noteRanking(searchAgain) {
  ranking = searchAgain && { counts, searchAgain };
  show();
}

function show() {
  const covered = ranking?.counts?.ready;
  const all = counts?.ready + counts?.pending;
  if (!(covered < all)) return showBanner("coverage", null);
  const state = counts.pending ? "The library is still being indexed." : "More images have been indexed since.";
  const text = `These results cover ${covered.toLocaleString("en")} of ${counted(all, "image")}. ${state}`;
  showBanner("coverage", text, counts.ready > covered ? { "Search again": ranking.searchAgain } : {});
}
