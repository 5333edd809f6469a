// A collection's metadata fields, and their values.

const SAMPLE = 1000;
const FRESH_MILLISECONDS = 10_000;
const DATE = /^\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?$/;

/** Metadata as [field, value] pairs, named as filters name them. */
export function flattened(value, field = "") {
  if (Array.isArray(value)) return value.flatMap((each) => flattened(each, field));
  if (value === null || typeof value !== "object") return [[field, value]];
  return Object.entries(value).flatMap(([name, inner]) => flattened(inner, field ? `${field}.${name}` : name));
}

export const valuesAt = (metadata, field) =>
  flattened(metadata ?? {})
    .filter(([name, value]) => name.normalize() === field.normalize() && value !== null)
    .map(([, value]) => value);

const kindOf = (value) => ({ number: "number", boolean: "flag" })[typeof value] ?? (DATE.test(value) ? "date" : "text");

export class Fields {
  #api;
  #sample = null;

  constructor(api) {
    this.#api = api;
  }

  /** Each has a `name` and its `kinds`: "text", "number", "date" or "flag". */
  async list() {
    return [...(await this.#pairs())]
      .map(([name, pairs]) => ({ name, kinds: [...new Set(pairs.map(([, value]) => kindOf(value)))] }))
      .sort((one, other) => one.name.localeCompare(other.name));
  }

  /** Each has a `value` and a `count`, the commonest first. */
  async values(field) {
    const byValue = Map.groupBy((await this.#pairs()).get(field) ?? [], ([, value]) => value);
    return [...byValue].map(([value, { length }]) => ({ value, count: length })).sort((a, b) => b.count - a.count);
  }

  /** Whether any image passes the condition. */
  async anyPass(where) {
    return (await this.#api.get("/images", { where, limit: 1 })).images.length > 0;
  }

  forget() {
    this.#sample = null;
  }

  async #pairs() {
    if (!(Date.now() - this.#sample?.time < FRESH_MILLISECONDS)) {
      const { images } = await this.#api.get("/images", { limit: SAMPLE });
      this.#sample = { time: Date.now(), images };
    }
    const pairs = this.#sample.images.flatMap((image) => flattened(image.metadata ?? {}));
    return Map.groupBy(pairs, ([field]) => field);
  }
}
