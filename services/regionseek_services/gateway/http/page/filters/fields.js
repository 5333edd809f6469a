// A collection's metadata fields, and their values.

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

export class Fields {
  #api;

  constructor(api) {
    this.#api = api;
  }

  /** Each has a `name` and its `types`: "boolean", "date", "null", "number" or "text". */
  async list() {
    return (await this.#api.get("/fields")).fields;
  }

  /** Each has a `value` and a `count`, the commonest first. `options` may hold a `where` and a `limit`. */
  async values(field, options = {}) {
    const { facets } = await this.#api.get("/facets", { field, ...options });
    return facets.map(({ value, count }) => ({ value, count: Number(count) }));
  }

  async anyPass(where) {
    return (await this.#api.get("/images", { where, limit: 1 })).images.length > 0;
  }
}
