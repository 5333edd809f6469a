// Darkening a picture where it matters less.

const DEEPEST = 0.65;

/** Regions may overlap: a cell counts for the weights of all that cover it. Without weights nothing is dark. */
export function shade(canvas, regions, weights) {
  const { width, height } = regions[0] ?? { width: 1, height: 1 };
  const pixels = new ImageData(width, height);
  const worth = Array.from({ length: width * height }, (_, cell) =>
    weights.reduce((sum, weight, index) => sum + weight * (regions[index]?.covered[cell] ?? 0), 0),
  );
  const most = worth.reduce((one, other) => Math.max(one, other));
  if (most > 0)
    worth.forEach((value, cell) => (pixels.data[cell * 4 + 3] = 255 * DEEPEST * (1 - Math.sqrt(value / most))));
  Object.assign(canvas, { width, height }).getContext("2d").putImageData(pixels, 0, 0);
}
