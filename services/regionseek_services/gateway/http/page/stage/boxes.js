// Boxes, in fractions of the picture.

export const SMALLEST = 0.02;
export const SAME_BOX = 0.98; // overlap
const FIRST_BOX = { left: 0.3, top: 0.3, right: 0.7, bottom: 0.7 };
const STAGGER = 0.06;
export const COLOURS = 6; // part-0 to part-5 in the styles
export const within = (value, least, most) => Math.min(most, Math.max(least, value));
export const sides = ({ left, top, right, bottom }) => ({ left, top, right, bottom });
export const area = ({ left, top, right, bottom }) => Math.max(0, right - left) * Math.max(0, bottom - top);
export const partClass = (part) => `part-${part % COLOURS}`;

export function between(one, other) {
  const [left, right] = [one.x, other.x].sort((a, b) => a - b);
  const [top, bottom] = [one.y, other.y].sort((a, b) => a - b);
  return { left, top, right, bottom };
}

export function moved(box, across, down) {
  const [x, y] = [within(across, -box.left, 1 - box.right), within(down, -box.top, 1 - box.bottom)];
  return { ...box, left: box.left + x, right: box.right + x, top: box.top + y, bottom: box.bottom + y };
}

export function resized(box, across, down) {
  const right = within(box.right + across, box.left + SMALLEST, 1);
  return { ...box, right, bottom: within(box.bottom + down, box.top + SMALLEST, 1) };
}

/** The share of their union that both cover. */
export function overlap(one, other) {
  const shared = area({
    left: Math.max(one.left, other.left),
    top: Math.max(one.top, other.top),
    right: Math.min(one.right, other.right),
    bottom: Math.min(one.bottom, other.bottom),
  });
  return shared / (area(one) + area(other) - shared);
}

/** A box near the middle that hides none of the others. */
export function freeBox(others) {
  const candidates = Array.from({ length: others.length + 1 }, (_, step) =>
    moved(FIRST_BOX, STAGGER * (((step + 5) % 11) - 5), STAGGER * (((step + 3) % 7) - 3)),
  );
  return candidates.find((box) => others.every((other) => overlap(box, other) < SAME_BOX)) ?? FIRST_BOX;
}

/** The styles place it by these properties. A smaller box lies on top, so that each can be grabbed. */
export function place(node, box) {
  for (const [side, value] of Object.entries(sides(box))) node.style.setProperty(`--${side}`, value);
  node.style.zIndex = Math.round(1000 * (1 - area(box)));
  return node;
}
