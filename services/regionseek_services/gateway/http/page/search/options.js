// The controls above the results: the filter, the least confidence, grouping and the method.

import { byId, percent, showOptions } from "../dom.js";
import { showFilter } from "../filters/chips.js";

const [slider, groupBy, perGroup, method] = ["confidence", "group-by", "per-group", "method"].map(byId);

/** Calls `change(options)` with those that the user has changed. */
export function showSearchOptions(collection, options, change) {
  byId("search-options").hidden = false;
  showFilter(byId("search-filter"), collection, options.where, (where) => change({ where }));
  showOptions(method, collection.methods, options.method);
  method.onchange = () => change({ method: method.value });

  slider.value = options.minConfidence ?? 0;
  showConfidence();
  slider.onchange = () => change({ minConfidence: slider.valueAsNumber || undefined });

  const regroup = () => change({ groupBy: groupBy.value, perGroup: groupBy.value ? Number(perGroup.value) : 0 });
  Object.assign(perGroup, { hidden: !options.groupBy, value: options.perGroup || 1, onchange: regroup });
  groupBy.onchange = regroup;
  const offer = (names) => {
    const fields = [...new Set([...names, options.groupBy])].filter(Boolean);
    showOptions(groupBy, [["", "Nothing"], ...fields], options.groupBy);
    groupBy.closest("label").hidden = !fields.length;
  };
  offer([]);
  collection.fields.list().then(
    (fields) => groupBy.onchange === regroup && offer(fields.map(({ name }) => name)),
    () => {}, // the results matter more, and the banner reports an outage
  );
}

export function clearSearchOptions() {
  byId("search-options").hidden = true;
  for (const node of [byId("search-filter"), groupBy]) node.replaceChildren();
  groupBy.onchange = null;
}

function showConfidence() {
  byId("confidence-value").textContent = slider.ariaValueText = slider.valueAsNumber ? percent(slider.value) : "any";
}

slider.addEventListener("input", showConfidence);
