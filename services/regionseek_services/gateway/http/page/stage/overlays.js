// The lines that are drawn over a picture: what matched in it, and which of its regions were judged.

import { svg } from "../dom.js";
import { partClass } from "./boxes.js";

const DASH_PIXELS = 9;
export const rectangle = ({ left, top, right, bottom }) => `M${left} ${top}H${right}V${bottom}H${left}Z`;

/** A match that is `boxed` is drawn as its box, and any other as its region. `outlines` are by region. */
export const pathOf = (match, outlines) => (match.boxed ? rectangle(match.box) : outlines[match.region].main);

/** Parts of the query that matched one region take turns along its outline, each in its own `colour`. */
export function matchLines(matches, outlines) {
  return [...Map.groupBy(matches, (match) => pathOf(match, outlines))].flatMap(([d, sharing]) =>
    sharing.map(({ colour }, turn) =>
      svg("path", {
        d,
        class: `match ${partClass(colour)}`,
        "stroke-dasharray": sharing.length > 1 ? `${DASH_PIXELS} ${DASH_PIXELS * (sharing.length - 1)}` : undefined,
        "stroke-dashoffset": turn * DASH_PIXELS,
      }),
    ),
  );
}

export const verdictLines = (judgements, outlines) =>
  judgements
    .filter(({ region }) => outlines[region])
    .map(({ region, relevant }) => svg("path", { d: outlines[region].main, class: relevant ? "right" : "wrong" }));
