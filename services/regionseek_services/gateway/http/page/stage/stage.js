// A picture whose regions can be clicked, and on which boxes can be drawn, moved and resized.

import { html, icon, percent, svg } from "../dom.js";
import { showBlob } from "../pictures.js";
import { SMALLEST, area, between, moved, overlap, partClass, place, resized, within } from "./boxes.js";
import { UNIT_SQUARE, holds } from "./outlines.js";
import { shade } from "./shading.js";

const DRAG_PIXELS = 5;
const KEY_STEP = 0.02;
const KEY_PAUSE = 500; // milliseconds, after which the arrow keys' work is reported
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const BACKDROP = 0.7; // of the picture, spanned by a region that is hardly one thing
const TILE_PIXELS = 96;

export class Stage {
  #image = html("img", { alt: "", draggable: false });
  #shapes = svg("svg", { class: "shapes", ...UNIT_SQUARE });
  #lines = svg("svg", { class: "lines", ...UNIT_SQUARE });
  #shade = html("canvas", { class: "shade" });
  #layer = html("div", { class: "boxes" });
  #boxes = [];
  #regions = [];
  #pause;

  /** `list` gets a button for each region. Calls `onBox(box)`, `onRegion(index, piece)` and `onChange(boxes)`. */
  constructor(root, list, listeners) {
    Object.assign(this, { root, list }, listeners);
    root.classList.add("stage");
    root.append(this.#image, this.#shade, this.#shapes, this.#lines, this.#layer);
    root.addEventListener("pointerdown", (event) => event.button || this.#press(event));
  }

  /** The user is changing a box, and has yet to let go. */
  get editing() {
    return Boolean(this.#pause || this.root.onpointermove);
  }

  clear() {
    this.root.classList.add("loading");
    this.#regions = [];
    this.showBoxes([]);
    this.#image.removeAttribute("src");
    for (const node of [this.#shapes, this.#lines, this.list]) node.replaceChildren();
  }

  /** Each region is an outline. */
  async show(picture, regions) {
    await showBlob(this.#image, picture);
    this.root.style.setProperty("--ratio", this.#image.naturalWidth / this.#image.naturalHeight);
    this.root.classList.remove("loading");
    this.#regions = regions.map((outline, index) => {
      const shape = svg("path", { d: outline.path, "data-region": index });
      return { ...outline, shape, tile: this.#tile(outline, index, shape) };
    });
    // Where regions overlap, a click should find the whole thing, and neither a part of it nor the backdrop.
    const claim = ({ pieces: [box] }) => (area(box) < BACKDROP ? area(box) : -area(box));
    const stacked = this.#regions.toSorted((one, other) => claim(one) - claim(other));
    this.#shapes.replaceChildren(...stacked.map((region) => region.shape));
    this.showWeights([], false);
  }

  /** With `shaded`, a region is the darker the less it matters. */
  showWeights(weights, shaded) {
    shade(this.#shade, this.#regions, shaded ? weights : []);
    const regions = this.#regions.map((region, index) => ({ ...region, index, weight: weights[index] }));
    for (const { tile, index, weight } of regions) {
      tile.querySelector("span").textContent = weight === undefined ? "" : percent(weight);
      tile.firstChild.ariaLabel = `Region ${index + 1}${weight === undefined ? "" : `, weight ${percent(weight)}`}`;
    }
    const focused = document.activeElement;
    this.list.replaceChildren(...regions.sort((one, other) => other.weight - one.weight).map(({ tile }) => tile));
    if (this.list.contains(focused)) focused.focus();
  }

  showLines(paths) {
    this.#lines.replaceChildren(...paths);
  }

  focusBox(box) {
    this.#layer.children[this.#boxes.findIndex((each) => overlap(each, box) === 1)]?.focus();
  }

  select(index) {
    const weights = this.#regions.map((_, each) => Number(each === index));
    shade(this.#shade, this.#regions, weights);
    this.#regions.forEach(({ shape, tile }, each) => {
      shape.classList.toggle("chosen", each === index);
      tile.firstChild.ariaPressed = each === index;
    });
  }

  /** A box may be `unwanted`, and may have a `label`. */
  showBoxes(boxes, focused = [...this.#layer.children].indexOf(document.activeElement)) {
    this.#pause = clearTimeout(this.#pause);
    this.#boxes = boxes;
    this.#layer.replaceChildren(...boxes.map((box, index) => place(this.#boxNode(box, index), box)));
    this.#layer.children[focused]?.focus({ preventScroll: true });
  }

  #boxNode(box, index) {
    const remove = () => this.onChange(this.#boxes.toSpliced(index, 1));
    const keydown = (event) => {
      if (["Delete", "Backspace"].includes(event.key)) return remove();
      if (!ARROWS[event.key]) return;
      event.preventDefault();
      const steps = ARROWS[event.key].map((direction) => direction * KEY_STEP);
      this.showBoxes(this.#boxes.with(index, (event.shiftKey ? resized : moved)(box, ...steps)));
      this.#pause = setTimeout(() => this.onChange(this.#boxes), KEY_PAUSE);
    };
    const name = `${box.unwanted ? "Unwanted box" : "Box"} ${index + 1}`;
    const about = { role: "group", "aria-label": `${name}. Arrows move it, Shift and arrows resize it.` };
    return html(
      "div",
      {
        class: `box ${box.unwanted ? "unwanted" : partClass(index)}`,
        tabindex: 0,
        "data-box": index,
        keydown,
        ...about,
      },
      html(
        "div",
        { class: "corners" },
        html("span", { class: "grip" }, html("span", { class: "tag" }, box.label ?? "Part")),
        html("button", { "aria-label": `Delete ${name.toLowerCase()}`, tabindex: -1, click: remove }, icon("close")),
        html("span", { class: "handle" }),
      ),
    );
  }

  #tile(outline, index, shape) {
    const canvas = html("canvas", { width: TILE_PIXELS, height: TILE_PIXELS });
    const [pen, box] = [canvas.getContext("2d"), outline.pieces[0]];
    const { naturalWidth: width, naturalHeight: height } = this.#image;
    const scale = TILE_PIXELS / Math.max((box.right - box.left) * width, (box.bottom - box.top) * height);
    pen.translate(TILE_PIXELS / 2, TILE_PIXELS / 2);
    pen.scale(scale * width, scale * height);
    pen.translate(-(box.left + box.right) / 2, -(box.top + box.bottom) / 2);
    pen.clip(new Path2D(outline.main));
    pen.drawImage(this.#image, 0, 0, 1, 1);
    const [lit, unlit] = [true, false].map((on) => () => shape.classList.toggle("lit", on));
    Object.assign(shape, { onpointerenter: lit, onpointerleave: unlit });
    const listeners = {
      click: () => this.onRegion(index, box),
      pointerenter: lit,
      pointerleave: unlit,
      focus: lit,
      blur: unlit,
    };
    return html("li", {}, html("button", listeners, canvas, html("span")));
  }

  #press(press) {
    if (press.target.closest("button") || this.root.classList.contains("loading")) return;
    const frame = this.root.getBoundingClientRect();
    const at = (event) => ({
      x: within((event.clientX - frame.left) / frame.width, 0, 1),
      y: within((event.clientY - frame.top) / frame.height, 0, 1),
    });
    const [start, held] = [at(press), press.shiftKey ? null : press.target.closest(".box")];
    const [index, change] = [Number(held?.dataset.box), press.target.matches(".handle") ? resized : moved];
    const node = held ?? html("div", { class: "box drawing" });
    let box = null;
    this.root.setPointerCapture(press.pointerId);
    this.root.onpointermove = (event) => {
      if (!box && Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) < DRAG_PIXELS) return;
      const now = at(event);
      box = held ? change(this.#boxes[index], now.x - start.x, now.y - start.y) : between(start, now);
      if (!held && !node.isConnected) this.#layer.append(node);
      place(node, box);
    };
    this.root.onpointerup = this.root.onpointercancel = (event) => {
      this.root.onpointermove = this.root.onpointerup = this.root.onpointercancel = null;
      this.showBoxes(this.#boxes, held ? index : -1);
      if (event.type === "pointercancel") return;
      if (held) return box && this.onChange(this.#boxes.with(index, box));
      if (box) return Math.min(box.right - box.left, box.bottom - box.top) >= SMALLEST && this.onBox(box);
      const region = Number(press.target.dataset.region);
      const pieces = this.#regions[region]?.pieces;
      if (pieces) this.onRegion(region, pieces.findLast((piece) => holds(piece, start)) ?? pieces[0]);
    };
  }
}
