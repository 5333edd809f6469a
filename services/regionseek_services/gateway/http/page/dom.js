// Building elements. Strings only ever become text, so no id or metadata is read as markup.

const ICONS = {
  bell: "M6 17V11a6 6 0 0 1 12 0v6l2 2H4zM10 22h4",
  close: "M6 6l12 12M18 6L6 18",
  edit: "M4 20l1-4L16.5 4.5l3 3L8 19zM14 7l3 3",
  filter: "M4 6h16M7 12h10M10 18h4",
  hide: "M3 3l18 18M10 5.2A9 9 0 0 1 12 5c6 0 10 7 10 7a17 17 0 0 1-3 3.8M6.5 6.8A17 17 0 0 0 2 12s4 7 10 7a9 9 0 0 0 4.5-1.3",
  info: "M12 11v6M12 7v.1M22 12a10 10 0 1 1-20 0a10 10 0 0 1 20 0",
  leave: "M10 4H4v16h6M15 7l5 5-5 5M20 12H9",
  picture: "M3 5h18v14H3zM3 16l5-5 5 5 3-3 5 5M16 9v.1",
  plus: "M12 5v14M5 12h14",
  right: "M5 12.5l4.5 4.5L19 7.5",
  search: "M17 10.5a6.5 6.5 0 1 1-13 0a6.5 6.5 0 0 1 13 0M15.5 15.5L21 21",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  trouble: "M12 3.5L22 20H2zM12 10v4.5M12 17.3v.1",
  undo: "M8 5L3 10l5 5M3 10h12a5 5 0 0 1 0 10h-3",
  upload: "M12 16V4M7 9l5-5 5 5M4 16v4h16v-4",
  wrong: "M6.5 6.5l11 11M17.5 6.5l-11 11",
};

export const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.filter(Boolean));
  return node;
}

/** Attributes whose values are functions become listeners. */
export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: ICONS[name] }));

export function setLabel(button, text) {
  button.replaceChildren(icon(button.dataset.icon), text);
}

/** Make a list show these items, keeping the elements that it has already, with their pictures and focus. Returns them. */
export function showItems(list, items, keyOf, make) {
  const kept = new Map([...list.children].map((node) => [node.dataset.key, node]));
  const nodes = items.map((item) => {
    const node = kept.get(keyOf(item)) ?? make(item);
    node.dataset.key = keyOf(item);
    return node;
  });
  const wanted = new Set(nodes);
  for (const node of kept.values()) if (!wanted.has(node)) node.remove();
  nodes.forEach((node, place) => list.children[place] === node || list.insertBefore(node, list.children[place]));
  return nodes;
}

/** Each choice is a value, or a value and its label. */
export function showOptions(select, choices, chosen = "") {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  showItems(select, pairs, JSON.stringify, ([value, label]) => html("option", { value }, label));
  select.value = chosen;
}

export const randomId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export function moment(time) {
  const date = new Date(time);
  const text = date.toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
  return html("time", { datetime: date.toISOString() }, text);
}

export const percent = (fraction) => `${Math.round(fraction * 100)}%`;

for (const node of document.querySelectorAll("[data-icon]")) node.prepend(icon(node.dataset.icon));
for (const button of document.querySelectorAll("[data-closes]")) {
  const dialog = button.closest("dialog");
  button.addEventListener("click", () => dialog.close());
  dialog.setAttribute("closedby", "any");
}
