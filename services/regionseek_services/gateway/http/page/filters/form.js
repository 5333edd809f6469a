// The form that adds a condition to the filter. It refuses one that could only be a slip, and says why.

import { byId, showOptions } from "../dom.js";
import { showTrouble } from "../notices.js";
import { OPERATORS } from "./conditions.js";
import { FieldInputs } from "./inputs.js";
import { didYouMean } from "./spelling.js";

const PRESENCE = { set: "is set", unset: "is not set" };
const [dialog, form] = [byId("filtering"), byId("filter-form")];
const { operator } = form.elements;
const inputs = new FieldInputs(form, showInputs);

/** Calls `add(condition)`. */
export function askForCondition(fields, add) {
  const trouble = (error) => showTrouble("filter-trouble", error.message);
  form.reset();
  showTrouble("filter-trouble", null);
  const opened = inputs.open(fields);
  opened.catch(trouble);
  form.onsubmit = async (event) => {
    event.preventDefault();
    const condition = await opened.then(() => conditionOf(fields)).catch(trouble);
    if (!condition || !dialog.open) return;
    dialog.close();
    add(condition);
  };
  dialog.showModal();
}

function showInputs() {
  inputs.expect(inputs.types);
  byId("filter-value").hidden = operator.value in PRESENCE;
}

async function conditionOf(fields) {
  const { field, types, known } = inputs;
  if (!field) throw new Error("Choose a field.");
  if (!types.length) {
    const names = known.map(({ name }) => name);
    throw new Error(`No image has a field named “${field}”.${didYouMean(field, names)}`);
  }
  if (operator.value in PRESENCE) return { [field]: { $exists: operator.value === "set" } };
  if (operator.value === "$contains" && !types.includes("text")) throw new Error(`${field} holds no text.`);
  const values = inputs.read(operator.value === "$contains" ? ["text"] : types);
  if (!["$in", "$not"].includes(operator.value)) {
    if (typeof values[0] === "boolean") throw new Error(`${field} is true or false, which have no order.`);
    return { [field]: { [operator.value]: values[0] } };
  }
  const equal = values.length > 1 ? { $in: values } : values[0];
  if (!(await fields.anyPass({ [field]: equal }))) {
    const texts = types.includes("text") ? (await fields.values(field)).map(({ value }) => String(value)) : [];
    throw new Error(`No image has “${values[0]}” as ${field}.${didYouMean(String(values[0]), texts)}`);
  }
  return { [field]: operator.value === "$in" ? equal : { $not: equal } };
}

showOptions(operator, Object.entries({ ...OPERATORS, ...PRESENCE }), "$in");
operator.addEventListener("change", showInputs);
form.addEventListener("input", () => showTrouble("filter-trouble", null));
