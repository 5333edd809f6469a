// Which of a hit's matches to outline, and in which part's colour.

import { area } from "../stage/boxes.js";
import { firstTextColour, hasPicture, wantedBoxes } from "./parts.js";

const OUTLINED = 2; // regions at most, of a hit to a whole picture

/** The match of every box and text. For a whole picture, the few that count most. Each gets a `colour`. */
export function tellingMatches(hit, { query, regions }) {
  const firstText = hasPicture(query) ? regions.length - query.texts.length : 0;
  const ofPicture = hit.matches.filter(({ part }) => part < firstText).map((each) => ({ ...each, colour: each.part }));
  const ofTexts = hit.matches.filter(({ part }) => part >= firstText);
  const picture = wantedBoxes(query).length ? ofPicture : chief(ofPicture, regions, hit.verified);
  return [
    ...picture.map((match) => ({ ...match, boxed: hit.verified })),
    ...ofTexts.map((match) => ({ ...match, colour: firstTextColour(query) + match.part - firstText })),
  ];
}

/** Things come before scattered textures. */
function chief(matches, regions, verified) {
  if (verified) return matches.slice(0, 1).map((match) => ({ ...match, colour: 0 }));
  const worth = ({ part, score }) => (score * regions[part].weight * regions[part].area) / area(regions[part].box);
  const best = matches.toSorted((one, other) => worth(other) - worth(one));
  return best
    .filter((match, order) => best.findIndex(({ region }) => region === match.region) === order)
    .filter((match, order) => order < OUTLINED && (!order || worth(match) > worth(best[0]) / 3))
    .map((match) => ({ ...match, colour: 0 }));
}
