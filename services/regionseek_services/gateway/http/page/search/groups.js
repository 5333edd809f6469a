// The groups of a search with `groupBy`. The server sends each group's hits one after another.

import { valuesAt } from "../filters/fields.js";

/** Each has its `hits`, and the `values` of its first. Without grouping every hit is a group. */
export function groupsOf(hits, { groupBy, perGroup }) {
  const groups = [];
  for (const hit of hits) {
    const [last, values] = [groups.at(-1), groupBy ? valuesAt(hit.metadata, groupBy) : []];
    if (last?.hits.length < perGroup && values.some((value) => last.values.includes(value))) last.hits.push(hit);
    else groups.push({ hits: [hit], values });
  }
  return groups;
}
