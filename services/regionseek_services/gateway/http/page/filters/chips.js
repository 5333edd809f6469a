// The filter above a grid: a chip for each condition, and the button that adds one.

import { html, icon } from "../dom.js";
import { conditionsOf, fieldOf, narrowed, whereOf, wording } from "./conditions.js";
import { askForCondition } from "./form.js";

/** Calls `change(where)`. */
export function showFilter(place, { fields }, where, change) {
  const conditions = conditionsOf(where);
  const chips = conditions.map((condition, index) => {
    const click = () => change(whereOf(conditions.toSpliced(index, 1)));
    const label = { "aria-label": `Remove the filter ${wording(condition)}` };
    const chip = html(
      "button",
      { class: "chip", click, ...label },
      html("span", {}, wording(condition)),
      icon("close"),
    );
    warnOfUnknownField(chip, fields, fieldOf(condition));
    return chip;
  });
  const click = () => askForCondition(fields, (condition) => change(narrowed(where, condition)));
  place.replaceChildren(...chips, html("button", { click }, icon("filter"), "Filter"));
}

/** A filter can come from an address, or outlast its field. */
async function warnOfUnknownField(chip, fields, field) {
  if (!field || (await fields.anyPass({ [field]: { $exists: true } }).catch(() => true))) return;
  chip.classList.add("unknown");
  chip.firstChild.after(html("small", {}, "no such field"));
}
