// The library's controls for finding by name and for sorting.

import { byId, showOptions } from "../dom.js";

const TYPING_MILLISECONDS = 250;
const [finder, sorter] = [byId("find"), byId("order")];
const DIRECTIONS = { date: ["oldest first", "newest first"], number: ["lowest first", "highest first"] };
let typing;

/** Calls `change(changes, options)` with the address's new `name` or `order`. */
export function showFinding({ name = "" }, change) {
  if (!typing && finder.value.trim() !== name) finder.value = name;
  finder.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(() => {
      typing = null;
      change({ name: finder.value.trim() }, { replace: Boolean(name) }); // one entry in the history, not one a letter
    }, TYPING_MILLISECONDS);
  };
  sorter.onchange = () => change({ order: sorter.value });
}

export function showOrders(fields, order = "") {
  const both = ({ name, types }) => {
    const [up, down] = DIRECTIONS[types.find((type) => type !== "null")] ?? ["A to Z", "Z to A"];
    return [
      [name, `${name}, ${up}`],
      [`-${name}`, `${name}, ${down}`],
    ];
  };
  const own = [
    ["", "Name, A to Z"],
    ["-$id", "Name, Z to A"],
    ["-$width", "Widest first"],
    ["$width", "Narrowest first"],
  ];
  const choices = [...own, ...fields.filter(({ name }) => !name.startsWith("-")).flatMap(both)];
  showOptions(sorter, choices.some(([value]) => value === order) ? choices : [...choices, order], order);
}

export function clearFinding() {
  typing = clearTimeout(typing);
  finder.value = "";
  sorter.replaceChildren();
}
