/** The generated client, which has every route of the HTTP API. */

import createClient, { type Client } from "openapi-fetch";

import { invalidArgument } from "./errors.js";
import type { components, paths } from "./schema.js";

export type Api = Client<paths>;
export type Schemas = components["schemas"];

export interface ConnectOptions {
  /** The server's HTTP address, such as "http://localhost:7401". */
  url: string;
  /** The API key, if the server has keys. */
  key?: string;
  /** Sends the requests, in place of the global `fetch`. */
  fetch?: (request: Request) => Promise<Response>;
}

export interface CallOptions {
  /** Cancels the call, which then throws the signal's reason. */
  signal?: AbortSignal;
}

export function createApi({ url, key, fetch }: ConnectOptions): Api {
  const headers = key ? { authorization: `Bearer ${key.trim()}` } : {};
  return createClient<paths>({ baseUrl: url, headers, fetch, bodySerializer: serialize });
}

function serialize(body: unknown): BodyInit {
  if (body instanceof Blob || body instanceof FormData) return body;
  if (body instanceof Uint8Array) return new Blob([body as BlobPart]);
  return JSON.stringify(body, (name, value) => {
    if (name === "where" && value !== undefined) JSON.stringify(value, refuseUndefined);
    if (typeof value === "number" && !Number.isFinite(value)) throw invalidArgument(`${name} cannot be ${value}.`);
    return value;
  });
}

/** JSON drops an undefined value, and `{ tenant: undefined }` would then match every image. */
function refuseUndefined(name: string, value: unknown): unknown {
  if (value === undefined) throw invalidArgument(`The filter's ${name} is undefined. Give it a value, or leave it out.`);
  return value;
}

/** A timer that the signal cancels. */
export function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const cancel = () => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", cancel);
      resolve();
    }, milliseconds);
    signal?.addEventListener("abort", cancel, { once: true });
  });
}
