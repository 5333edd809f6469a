// From a region's mask to smooth outlines, in fractions of the picture.

import { rendition } from "../pictures.js";

export const UNIT_SQUARE = { viewBox: "0 0 1 1", preserveAspectRatio: "none" };
const SPECK = 0.3; // of the region's largest piece
const PINHOLE = 0.01; // of the picture
const MAIN_PIECES = 3;

export const regionOutline = async (api, image, region) => outlineOf(await rendition(api, image, "MASK", region));

/**
 * As SVG paths, `path` is the whole region and `main` its largest pieces alone. `pieces` are the boxes of its separate
 * parts, the largest first. `covered` has a 1 for each of its cells, of `width` × `height`.
 */
export async function outlineOf(png) {
  const bitmap = await createImageBitmap(png);
  const { width, height } = bitmap;
  const canvas = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  canvas.drawImage(bitmap, 0, 0);
  const { data } = canvas.getImageData(0, 0, width, height);
  const covered = Uint8Array.from({ length: width * height }, (_, cell) => data[cell * 4 + 3] > 127);
  const inside = (x, y) => x >= 0 && x < width && covered[y * width + x];
  const loops = borders(inside, width, height)
    .map((corners) => measured(corners.map(([x, y]) => [x / width, y / height])))
    .sort((one, other) => other.area - one.area);
  const drawn = (chosen) => chosen.map((loop) => loop.path).join("");
  const pieces = loops.filter((loop) => loop.area > SPECK * loops[0].area);
  const main = pieces.slice(0, MAIN_PIECES);
  const isHole = ({ area, box }) =>
    area < -PINHOLE && main.some((each) => holds(each.box, { x: box.left, y: box.top }));
  return {
    path: drawn(loops),
    main: drawn([...main, ...loops.filter(isHole)]),
    pieces: pieces.map((loop) => loop.box),
    covered,
    width,
    height,
  };
}

export const holds = (box, { x, y }) => box.left <= x && x <= box.right && box.top <= y && y <= box.bottom;

/** Each closed walk along the cells' edges that keeps the region on its right. */
function borders(inside, width, height) {
  const onward = new Map();
  const edge = (from, to) => onward.set(`${from}`, [...(onward.get(`${from}`) ?? []), to]);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      if (!inside(x, y)) continue;
      if (!inside(x, y - 1)) edge([x, y], [x + 1, y]);
      if (!inside(x + 1, y)) edge([x + 1, y], [x + 1, y + 1]);
      if (!inside(x, y + 1)) edge([x + 1, y + 1], [x, y + 1]);
      if (!inside(x - 1, y)) edge([x, y + 1], [x, y]);
    }
  }
  const loops = [];
  for (const [start, ways] of onward) {
    while (ways.length) {
      const corners = [ways.pop()];
      let before = start.split(",").map(Number);
      while (`${corners.at(-1)}` !== start) {
        const [here, next] = [corners.at(-1), onward.get(`${corners.at(-1)}`)];
        // Where two cells touch at a corner, turning right keeps them separate pieces.
        const turn = `${[here[0] - (here[1] - before[1]), here[1] + (here[0] - before[0])]}`;
        corners.push(...next.splice(Math.max(0, next.map(String).indexOf(turn)), 1));
        before = here;
      }
      loops.push(corners);
    }
  }
  return loops;
}

/** A hole's area is negative. */
function measured(corners) {
  const after = (points, place) => points[(place + 1) % points.length];
  const halfway = (points) =>
    points.map(([x, y], place) => after(points, place).map((to, axis) => (to + [x, y][axis]) / 2));
  const controls = halfway(corners);
  const ends = halfway(controls);
  const point = (pair) => pair.map((value) => value.toFixed(4)).join(" ");
  const [xs, ys] = [0, 1].map((axis) => corners.map((corner) => corner[axis]));
  return {
    path: `M${point(ends.at(-1))}${controls.map((control, place) => `Q${point(control)} ${point(ends[place])}`).join("")}Z`,
    area:
      corners.reduce((sum, [x, y], place) => sum + x * after(corners, place)[1] - y * after(corners, place)[0], 0) / 2,
    box: { left: Math.min(...xs), top: Math.min(...ys), right: Math.max(...xs), bottom: Math.max(...ys) },
  };
}
