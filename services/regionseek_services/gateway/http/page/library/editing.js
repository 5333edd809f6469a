// The form that changes one field of one image's metadata, or of many.

import { inParallel } from "../api.js";
import { byId, counted } from "../dom.js";
import { valuesAt } from "../filters/fields.js";
import { FieldInputs } from "../filters/inputs.js";
import { notify, showTrouble } from "../notices.js";

const [dialog, form] = [byId("editing"), byId("edit-form")];
const { change, kind } = form.elements;
const inputs = new FieldInputs(form, showInputs);
const chosenKinds = () => (inputs.kinds.length ? inputs.kinds : [kind.value]);

/** Calls `done()` once anything may have changed. */
export function editMetadata({ api, fields }, ids, done) {
  const what = ids.length === 1 ? ids[0] : counted(ids.length, "image");
  const trouble = (error) => showTrouble("edit-trouble", error.message);
  byId("editing-title").textContent = `Edit ${what}`;
  form.reset();
  showTrouble("edit-trouble", null);
  const opened = inputs.open(fields);
  opened.catch(trouble);
  form.onsubmit = async (event) => {
    event.preventDefault();
    byId("edit").disabled = true;
    try {
      await opened;
      await apply(api, ids, chosenChange());
      dialog.close();
      notify(`Changed ${inputs.field} of ${what}.`);
    } catch (error) {
      trouble(error);
    }
    byId("edit").disabled = false;
    fields.forget();
    done();
  };
  dialog.showModal();
}

function showInputs() {
  inputs.expect(chosenKinds());
  byId("edit-value").hidden = change.value === "remove";
  kind.closest("label").hidden = !inputs.field || inputs.kinds.length > 0 || !["set", "add"].includes(change.value);
}

function chosenChange() {
  const { field, kinds } = inputs;
  if (!field) throw new Error("Choose a field, or name a new one.");
  if (!kinds.length && ["remove", "take"].includes(change.value)) throw new Error(`No image has the field ${field}.`);
  return { how: change.value, field, values: change.value === "remove" ? [] : inputs.read(chosenKinds()) };
}

function apply(api, ids, { how, field, values }) {
  return inParallel(ids, async (id) => {
    if (how === "remove") return api.patch("/image", { id, remove: [field] });
    if (how === "set") return api.patch("/image", { id, set: { [field]: values[0] } });
    const held = valuesAt((await api.get("/image", { id })).metadata, field);
    const others = held.filter((value) => !values.includes(value));
    const isHeld = others.length < held.length;
    if (how === "add" && !isHeld) await api.patch("/image", { id, set: { [field]: [...held, values[0]] } });
    if (how === "take" && isHeld) {
      await api.patch("/image", { id, ...(others.length ? { set: { [field]: others } } : { remove: [field] }) });
    }
  });
}

for (const select of [change, kind]) select.addEventListener("change", showInputs);
form.addEventListener("input", () => showTrouble("edit-trouble", null));
