// A form's inputs for a field and its value. They offer the collection's own, and read the value as the field's type.

import { html } from "../dom.js";

const MOST_OFFERED = 12;
const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const FLAGS = new Map(Object.entries({ true: true, yes: true, false: false, no: false }));
const READERS = {
  number: (text) => (NUMBER.test(text) && Number.isFinite(Number(text)) ? Number(text) : undefined),
  boolean: (text) => FLAGS.get(text.toLowerCase()),
  date: (text) => (/^\d{4}-\d\d-\d\d$/.test(text) ? text : undefined),
  text: (text) => text,
};
const EXAMPLES = {
  number: "numbers, such as 1200 or 3.5",
  boolean: "true or false",
  date: "dates, such as 2024-03-05",
};

export class FieldInputs {
  known = []; // the collection's fields
  values = []; // those of the chosen field
  #fields;
  #valuesOf = null;

  /** The form has the inputs `field` and `value`, each followed by a list for offers. Calls `onField()`. */
  constructor(form, onField) {
    Object.assign(this, { form, onField });
    form.elements.field.addEventListener("input", () => this.update());
    form.elements.value.addEventListener("input", () => this.#offerValues());
  }

  async open(fields) {
    [this.#fields, this.known, this.#valuesOf] = [fields, [], null];
    this.update();
    this.known = await fields.list();
    this.#valuesOf = null;
    this.update();
  }

  get field() {
    return this.form.elements.field.value.trim().normalize();
  }

  /** Empty for a field that no image has. */
  get types() {
    const types = this.known.find(({ name }) => name === this.field)?.types;
    return types?.join() === "null" ? ["text"] : (types ?? []).filter((type) => type !== "null");
  }

  /** What the typed value can mean as one of these types. Throws an error for the user if it means nothing. */
  read(types) {
    const text = this.form.elements.value.value.trim();
    if (!text) throw new Error(types.join() === "date" ? "Choose a whole, real date." : "Give a value.");
    const meanings = Object.keys(READERS).map((type) => (types.includes(type) ? READERS[type](text) : undefined));
    const values = [...new Set(meanings)].filter((value) => value !== undefined);
    if (values.length) return values;
    throw new Error(
      `“${text}” does not fit ${this.field}, which holds ${types.map((type) => EXAMPLES[type]).join(", or ")}.`,
    );
  }

  /** Dates get the browser's date picker. */
  expect(types) {
    const [{ value }, type] = [this.form.elements, types.join() === "date" ? "date" : "text"];
    if (value.type !== type) Object.assign(value, { type, value: "" });
  }

  async update() {
    const [field, isKnown] = [this.field, this.types.length > 0];
    this.#offer(this.form.elements.field, isKnown ? [] : this.known.map(({ name }) => ({ value: name })));
    this.onField();
    if (field === this.#valuesOf) return;
    [this.#valuesOf, this.values] = [field, []];
    this.#offerValues();
    const values = isKnown ? await this.#fields.values(field).catch(() => []) : [];
    if (field !== this.#valuesOf) return;
    this.values = values;
    this.#offerValues();
  }

  #offerValues() {
    const { value } = this.form.elements;
    this.#offer(value, value.type === "date" ? [] : this.values);
  }

  #offer(input, choices) {
    const typed = input.value.trim().toLowerCase();
    const button = ({ value, count }) => {
      const click = () => {
        input.value = value;
        input.dispatchEvent(new Event("input", { bubbles: true }));
        this.form.elements.value.focus();
      };
      const label = [String(value), count && html("small", {}, count.toLocaleString("en"))];
      return html("li", {}, html("button", { type: "button", class: "value", click }, ...label));
    };
    const fitting = choices.filter(({ value }) => String(value).toLowerCase().includes(typed));
    input.closest("label").nextElementSibling.replaceChildren(...fitting.slice(0, MOST_OFFERED).map(button));
  }
}
