// A filter as a list of conditions, and each condition in words.

export const OPERATORS = { $in: "is", $not: "is not", $contains: "contains", $gte: "≥", $lte: "≤", $gt: ">", $lt: "<" };

export const conditionsOf = (where) =>
  Object.entries(where).flatMap(([name, value]) =>
    name === "$and" && Array.isArray(value) ? value : { [name]: value },
  );
export const whereOf = (conditions) => (conditions.length ? { $and: conditions } : {});
export const sameCondition = (one, other) => JSON.stringify(one) === JSON.stringify(other);
export const narrowed = (where, condition) =>
  whereOf([...conditionsOf(where).filter((each) => !sameCondition(each, condition)), condition]);

/** The one field that a condition tests, if it is that simple. */
export function fieldOf(condition) {
  const [field, ...others] = Object.keys(condition ?? {});
  return others.length || field?.startsWith("$") ? undefined : field;
}

export function wording(condition) {
  const field = fieldOf(condition);
  if (!field) return JSON.stringify(condition);
  const test = condition[field];
  if (test === null || typeof test !== "object") return `${field} is ${test}`;
  const shown = (value) => [...new Set([value?.$in ?? value].flat().map(String))].join(" or ");
  const said = ([name, value]) =>
    name === "$exists" ? `is ${value ? "" : "not "}set` : `${OPERATORS[name] ?? name} ${shown(value)}`;
  return `${field} ${Object.entries(test).map(said).join(" and ")}`;
}
