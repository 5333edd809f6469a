// Finding what a mistyped name was meant to be.

const MOST_WRONG = 0.4; // of the typed letters

/** Levenshtein's distance. */
function distance(one, other) {
  let above = Array.from({ length: other.length + 1 }, (_, place) => place);
  for (const [row, letter] of [...one].entries()) {
    const line = [row + 1];
    for (let place = 0; place < other.length; place++) {
      line.push(Math.min(line[place] + 1, above[place + 1] + 1, above[place] + (letter !== other[place])));
    }
    above = line;
  }
  return above.at(-1);
}

/** A sentence to add to a message, or nothing if no name is close. */
export function didYouMean(typed, names) {
  const distances = names.map((name) => distance(typed.toLowerCase(), name.toLowerCase()));
  const least = Math.min(...distances);
  return least <= Math.ceil(MOST_WRONG * typed.length) ? ` Did you mean “${names[distances.indexOf(least)]}”?` : "";
}
