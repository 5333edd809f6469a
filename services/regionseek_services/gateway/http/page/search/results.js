// A session's hits and suggestions.

import { divider } from "../cards.js";
import { byId, showItems } from "../dom.js";
import { showBanner } from "../notices.js";
import { groupsOf } from "./groups.js";
import { hitCard, updateHitCard } from "./hit_card.js";
import { tellingMatches } from "./matches.js";

const LIKELY = 0.5; // the confidence from which a hit is more likely right than wrong
const MOST_SUGGESTED = 12;

/** Calls `open(id)`, `mark(hit, relevant)` and `dismiss(id)`. */
export function showResults(api, session, { dismiss, ...actions }) {
  const leftOut = new Set([...session.hits.map((hit) => hit.id), ...session.draft.dismissed]);
  const suggested = session.suggestions.filter((hit) => !leftOut.has(hit.id)).slice(0, MOST_SUGGESTED);
  showGrid(byId("hits"), api, session, rowsOf(session), actions);
  showGrid(
    byId("suggestions"),
    api,
    session,
    suggested.map((hit) => ({ hit })),
    { ...actions, dismiss },
  );
  byId("suggested").hidden = !suggested.length;
  byId("more-hits").hidden = !session.hasMore;
  byId("results-title").textContent = session.rounds.length ? `Round ${session.rounds.length}` : "Results";
  showBanner("not-found", isAbsent(session) && "Not found here. These images are only the nearest that there are.");
}

export function clearResults() {
  for (const name of ["hits", "suggestions"]) byId(name).replaceChildren();
  for (const name of ["suggested", "more-hits", "not-found"]) byId(name).hidden = true;
  byId("results-title").textContent = "Results";
}

/** The message that stands in for no hits. Calls `change(options)`. */
export function emptiness({ where, minConfidence }, change) {
  const filtered = Object.keys(where).length > 0;
  const actions = {
    ...(minConfidence && { "Show less certain results": () => change({ minConfidence: undefined }) }),
    ...(filtered && { "Clear the filter": () => change({ where: {} }) }),
  };
  const [title, text] = minConfidence
    ? ["Not found here", "No image reaches this confidence"]
    : ["No results", "No image is left to show"];
  return { sign: "search", title, text: `${text}${filtered ? " within this filter" : ""}.`, actions };
}

/** Once something is marked right it has been found, though it has left the hits. */
function isAbsent({ hits, sent }) {
  const unlikely = (hit) => !hit.verified && hit.confidence < LIKELY;
  return hits.length > 0 && hits.every(unlikely) && !sent.some((each) => each.relevant);
}

/** Each row is a `hit` or a `heading`. */
function rowsOf({ hits, search }) {
  const named = (values) => (values.length ? `${search.groupBy}: ${values.join(", ")}` : `No ${search.groupBy}`);
  const groups = groupsOf(hits, search);
  if (search.perGroup > 1) {
    return groups.flatMap(({ hits, values }) => [
      { heading: [named(values)], key: hits[0].id },
      ...hits.map((hit) => ({ hit })),
    ]);
  }
  const rows = groups.map(({ hits: [hit], values }) => ({ hit, group: values.join(", ") }));
  const [verified, similar] = [true, false].map((kind) => rows.filter(({ hit }) => hit.verified === kind));
  if (!verified.length) return rows;
  return [
    { heading: ["The very same thing", "Checked point by point against your picture"] },
    ...verified,
    ...(similar.length ? [{ heading: ["Merely similar"] }, ...similar] : []),
  ];
}

function showGrid(grid, api, session, rows, actions) {
  const [judgements, context] = [session.judgements, { query: session.query, regions: session.regions }];
  const items = rows.map((row) => ({ ...row, matches: row.hit && tellingMatches(row.hit, context) }));
  const drawn = ({ region, colour, boxed, box }) => [region, colour, boxed && box];
  const keyOf = ({ hit, matches, heading, key }) =>
    JSON.stringify(hit ? [hit.id, hit.revision, matches.map(drawn)] : [heading, key]);
  const make = ({ hit, matches, heading }) => (hit ? hitCard(api, hit, matches, actions) : divider(...heading));
  showItems(grid, items, keyOf, make).forEach((node, place) => {
    const { hit, group } = items[place];
    if (hit) updateHitCard(node, hit, { judgements: judgements.get(hit.id), locked: session.finished, group });
  });
}
