/** Failures as one class of error, whether the server, a proxy or the network caused them. */

import type { components } from "./schema.js";

export type ErrorBody = components["schemas"]["Error"];
export type ErrorKind = ErrorBody["kind"];

export class RegionSeekError extends Error {
  override readonly name = "RegionSeekError";
  /** The name of the Python API's exception, such as "NotFound". */
  readonly kind: ErrorKind;
  /** The HTTP status, if an answer arrived. */
  readonly status: number | undefined;
  /** Names the request in the server's log. */
  readonly requestId: string | undefined;

  constructor({ kind, message }: ErrorBody, options: ErrorOptions & { response?: Response } = {}) {
    super(message, options);
    this.kind = kind;
    this.status = options.response?.status;
    this.requestId = options.response?.headers.get("x-request-id") ?? undefined;
  }

  /** Whether the same request may succeed later. */
  get retryable(): boolean {
    return this.kind === "Unavailable" || this.kind === "Overloaded";
  }
}

export function invalidArgument(message: string): RegionSeekError {
  return new RegionSeekError({ kind: "InvalidArgument", message });
}

/** Fetch reports a network failure as a TypeError. Any other error, such as an abort, stays as it is. */
export function translated(cause: unknown): unknown {
  if (!(cause instanceof TypeError)) return cause;
  const message = `The server cannot be reached (${cause.message}). In a browser, also check REGIONSEEK_CORS_ORIGINS.`;
  return new RegionSeekError({ kind: "Unavailable", message }, { cause });
}

/** The data of a call made through `api`. Throws a RegionSeekError if the call failed. */
export async function unwrap<Data>(call: Promise<{ data?: Data; error?: unknown; response: Response }>): Promise<Data> {
  const { data, error, response } = await call.catch((cause) => Promise.reject(translated(cause)));
  if (response.ok) return data as Data;
  throw new RegionSeekError(isErrorBody(error) ? error : proxyError(response), { response });
}

function isErrorBody(body: unknown): body is ErrorBody {
  return typeof body === "object" && body !== null && "kind" in body && "message" in body;
}

function proxyError({ status, url }: Response): ErrorBody {
  const kind = status === 429 ? "Overloaded" : [502, 503, 504].includes(status) ? "Unavailable" : "Error";
  return { kind, message: `Something other than RegionSeek, such as a proxy, answered ${status} at ${url}.` };
}
