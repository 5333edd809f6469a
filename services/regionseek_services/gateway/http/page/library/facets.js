// The list beside the library: each field's commonest values, with their counts. A click filters by one.

import { byId, html, showItems } from "../dom.js";
import { conditionsOf, narrowed, sameCondition, whereOf } from "../filters/conditions.js";

const [MOST_FIELDS, OPEN_AT_FIRST, MOST_VALUES] = [30, 3, 10];
const list = byId("facets");
const roomy = matchMedia("(min-width: 761px)");
let current = null;

/** Dates hardly ever repeat, so the filter's date picker serves them instead. */
const isCountable = ({ types }) => types.some((type) => !["date", "null"].includes(type));

/** Counts the images that pass `counted`. Calls `change(where)`. */
export function showFacets({ fields }, known, where, counted, change) {
  current = { fields, where, counted, change };
  const isText = ({ types }) => types.includes("text");
  const shown = known.filter(isCountable).sort((one, other) => isText(other) - isText(one));
  const make = (field) => {
    const node = html("details", {}, html("summary", {}, field.name), html("ul", { "aria-label": field.name }));
    node.open = roomy.matches && shown.indexOf(field) < OPEN_AT_FIRST;
    node.addEventListener("toggle", () => node.querySelector("li") || count(node));
    return node;
  };
  for (const node of showItems(list, shown.slice(0, MOST_FIELDS), ({ name }) => name, make)) count(node);
}

export function clearFacets() {
  current = null;
  list.replaceChildren();
}

async function count(node) {
  const [mine, field, values] = [current, node.dataset.key, node.lastChild];
  if (!mine || !node.open) return values.replaceChildren();
  const facets = await mine.fields.values(field, { where: mine.counted, limit: MOST_VALUES }).catch(() => null);
  if (!facets || mine !== current) return;
  const row = ({ value, count }) => {
    const label = [html("span", {}, String(value)), html("small", {}, count.toLocaleString("en"))];
    return html("li", {}, html("button", { class: "quiet", click: () => toggle({ [field]: value }) }, ...label));
  };
  showItems(values, facets, JSON.stringify, row).forEach((item, place) => {
    item.firstChild.ariaPressed = isChosen({ [field]: facets[place].value });
  });
}

const isChosen = (condition) => conditionsOf(current.where).some((each) => sameCondition(each, condition));

function toggle(condition) {
  const { where, change } = current;
  const others = conditionsOf(where).filter((each) => !sameCondition(each, condition));
  change(isChosen(condition) ? whereOf(others) : narrowed(where, condition));
}
