// The form that saves a session as an alert, or as a tag.

import { byId, percent } from "../dom.js";
import { FieldInputs } from "../filters/inputs.js";
import { notify, showTrouble } from "../notices.js";

const USUAL_CONFIDENCE = 0.5;
const [dialog, form] = [byId("saving"), byId("save-form")];
const { title, purpose, least } = form.elements;
const inputs = new FieldInputs(form, showInputs);
const tagTypes = () => (inputs.types.length ? inputs.types : ["text"]);

/** Unsent marks are sent first, so that the saved search has learned from them. Calls `done()` after each try. */
export function saveSession({ api, fields }, session, done) {
  const trouble = (error) => showTrouble("save-trouble", error.message);
  form.reset();
  least.value = session.options.minConfidence || USUAL_CONFIDENCE;
  showTrouble("save-trouble", null);
  const opened = inputs.open(fields);
  opened.catch(trouble);
  form.onsubmit = async (event) => {
    event.preventDefault();
    byId("save").disabled = true;
    try {
      await opened;
      const request = chosen();
      if (session.draft.marks.length) await session.refine();
      await api.post("/saved-searches", { ...request, sessionId: session.id });
      dialog.close();
      notify(`Saved “${request.name}”. What it catches appears under Saved searches.`);
    } catch (error) {
      trouble(error.kind === "AlreadyExists" ? new Error("A saved search has this name already.") : error);
    }
    byId("save").disabled = false;
    done();
  };
  dialog.showModal();
}

function chosen() {
  const request = { name: title.value.trim(), minConfidence: least.valueAsNumber };
  if (!request.name) throw new Error("Give it a name.");
  if (purpose.value === "alert") return request;
  if (!inputs.field) throw new Error("Choose the field to tag, or name a new one.");
  return { ...request, tag: { [inputs.field]: inputs.read(tagTypes())[0] } };
}

function showInputs() {
  inputs.expect(tagTypes());
  byId("save-tag").hidden = purpose.value === "alert";
  byId("save-least").textContent = percent(least.value);
}

form.addEventListener("input", () => {
  showInputs();
  showTrouble("save-trouble", null);
});
