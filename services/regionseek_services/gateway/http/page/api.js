// Calls to the HTTP API.

import { currentKey, replaceKey } from "./key.js";
import { showBanner } from "./notices.js";
import { plainly } from "./wording.js";

const BATCH = 1000;
const SILENT = "The server does not answer. Check that it is running.";

export class Failure extends Error {
  constructor(kind, message) {
    super(plainly(message, kind));
    this.kind = kind;
    /** The same call may work later. */
    this.isPassing = ["Unavailable", "Overloaded", "Timeout"].includes(kind);
    /** The thing is gone, or closed to this key. */
    this.isRefusal = ["NotFound", "PermissionDenied"].includes(kind);
  }
}

/** For `catch`: a failure of this kind gives null. */
export const unless = (kind) => (error) => (error.kind === kind ? null : Promise.reject(error));

const asText = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value));
const given = (fields) => Object.entries(fields).filter(([, value]) => value !== undefined);

/** Anything but the API's own answer, such as a proxy's error page, means that the server is down. */
async function exchange(url, options, read) {
  try {
    const response = await fetch(url, options);
    const answer = response.ok ? { body: await response[read]() } : { failure: await failureOf(response) };
    showBanner("server-trouble", null);
    return answer;
  } catch {
    showBanner("server-trouble", "The server does not answer. This page will go on when it is back.");
    throw new Failure("Unavailable", SILENT);
  }
}

function failureOf(response) {
  if (response.status === 413) return { kind: "InvalidArgument", message: "It is too large to send." };
  return response.json();
}

async function send(method, path, { query = {}, body, type, read = "json" }) {
  const parameters = new URLSearchParams(given(query).map(([name, value]) => [name, asText(value)]));
  for (;;) {
    const key = currentKey();
    const headers = { ...(key && { authorization: `Bearer ${key}` }), ...(type && { "content-type": type }) };
    const answer = await exchange(`v1${path}?${parameters}`, { method, headers, body }, read);
    if (!answer.failure) return answer.body;
    const { kind = "Unavailable", message = SILENT } = answer.failure;
    if (kind !== "Unauthenticated") throw new Failure(kind, message);
    await replaceKey(key, message);
  }
}

function callsUnder(root) {
  const json = (fields) => ({ body: JSON.stringify(fields), type: "application/json" });
  return {
    get: (path, query) => send("GET", root + path, { query }),
    picture: (path, query) => send("GET", root + path, { query, read: "blob" }),
    put: (path, query, body) => send("PUT", root + path, { query, body }),
    delete: (path, query) => send("DELETE", root + path, { query }),
    post(path, { image, ...fields } = {}) {
      if (!image) return send("POST", root + path, json(fields));
      const body = new FormData();
      for (const [name, value] of given(fields)) {
        for (const each of [value].flat()) body.append(name, asText(each));
      }
      body.append("image", image, "query");
      return send("POST", root + path, { body });
    },
  };
}

export const serverCalls = callsUnder("");
export const collectionCalls = (name) => callsUnder(`/collections/${encodeURIComponent(name)}`);

/** Runs `task` on as many ids at a time as one call may name. */
export async function inBatches(ids, task, size = BATCH) {
  for (let start = 0; start < ids.length; start += size) await task(ids.slice(start, start + size));
}

/** Runs `task` on each item, a few at a time. */
export async function inParallel(items, task, width = 3) {
  const queue = items[Symbol.iterator]();
  const work = async () => {
    for (const item of queue) await task(item);
  };
  await Promise.all(Array.from({ length: width }, work));
}
