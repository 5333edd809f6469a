// Choosing a collection, and making one.

import { goTo } from "./address.js";
import { collectionCalls, serverCalls } from "./api.js";
import { byId, html } from "./dom.js";
import { Fields } from "./filters/fields.js";
import { showTrouble } from "./notices.js";

const [menu, dialog, form, create] = ["collections", "creating", "create-form", "create"].map(byId);
const NEW = ""; // no collection has this name
let chosen = null;

export async function listCollections() {
  const { collections } = await serverCalls.get("/collections");
  return collections.map((collection) => {
    const api = collectionCalls(collection.name);
    // Only the deep profiles have the adaptive method, and with it confidence and duplicates.
    return { ...collection, api, fields: new Fields(api), isDeep: collection.methods.includes("adaptive") };
  });
}

export function showCollections(collections, current) {
  chosen = current?.name;
  const names = collections.map(({ name }) => html("option", {}, name));
  const mayCreate = !["ROLE_READ", "ROLE_WRITE"].includes(current?.role);
  menu.replaceChildren(...names, ...(mayCreate ? [html("hr"), html("option", { value: NEW }, "New collection…")] : []));
  menu.value = chosen;
  menu.hidden = !current;
}

export function askForCollection() {
  form.reset();
  showTrouble("create-trouble", null);
  dialog.showModal();
}

menu.addEventListener("change", () => {
  if (menu.value !== NEW) return goTo({ collection: menu.value });
  menu.value = chosen;
  askForCollection();
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  Object.assign(create, { disabled: true, textContent: "Loading the model…" });
  try {
    const { name } = await serverCalls.post("/collections", Object.fromEntries(new FormData(form)));
    dialog.close();
    goTo({ collection: name });
  } catch (error) {
    showTrouble("create-trouble", error.message);
  }
  Object.assign(create, { disabled: false, textContent: "Create" });
});
