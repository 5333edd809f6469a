// The form that changes one field of one image's metadata, or of many.

import { inBatches } from "../api.js";
import { byId, counted } from "../dom.js";
import { FieldInputs } from "../filters/inputs.js";
import { notify, showTrouble } from "../notices.js";

const [dialog, form] = [byId("editing"), byId("edit-form")];
const { change, type } = form.elements;
const inputs = new FieldInputs(form, showInputs);
const chosenTypes = () => (inputs.types.length ? inputs.types : [type.value]);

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
      const update = chosenUpdate();
      await inBatches(ids, (batch) => api.post("/images/update", { ids: batch, missingOk: true, ...update }));
      dialog.close();
      notify(`Changed ${inputs.field} of ${what}.`);
    } catch (error) {
      trouble(error);
    }
    byId("edit").disabled = false;
    done();
  };
  dialog.showModal();
}

function showInputs() {
  inputs.expect(chosenTypes());
  byId("edit-value").hidden = change.value === "remove";
  type.closest("label").hidden = !inputs.field || inputs.types.length > 0 || !["set", "add"].includes(change.value);
}

function chosenUpdate() {
  const [{ field, types }, how] = [inputs, change.value];
  if (!field) throw new Error("Choose a field, or name a new one.");
  if (!types.length && ["remove", "discard"].includes(how)) throw new Error(`No image has the field ${field}.`);
  if (how === "remove") return { remove: [field] };
  const values = inputs.read(chosenTypes());
  return { [how]: { [field]: how === "discard" ? values : values[0] } };
}

for (const select of [change, type]) select.addEventListener("change", showInputs);
form.addEventListener("input", () => showTrouble("edit-trouble", null));
