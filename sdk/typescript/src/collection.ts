/** The calls on a collection that need more than one typed request. */

import type { Api, CallOptions, Schemas } from "./api.js";
import { type ErrorKind, RegionSeekError, unwrap } from "./errors.js";
import { type Event, type EventOptions, events } from "./events.js";
import { base64, type NewImage, type NewImages, type Picture, upload } from "./uploads.js";

export type Query = Omit<Schemas["SearchBody"], "image"> & { image?: Picture };

const POLL_SECONDS = 20;

export class Collection {
  readonly #api: Api;
  readonly name: string;

  constructor(api: Api, name: string) {
    this.#api = api;
    this.name = name;
  }

  /** Returns once the image is durable; `wait` says when it is searchable. Throws if it is refused. */
  async add(image: NewImage, { signal }: CallOptions = {}): Promise<Schemas["WriteResult"]> {
    const result = (await upload(this.#api, this.name, [image], { bulk: false, signal }))[0]!;
    if (result.error) throw new RegionSeekError({ kind: result.errorKind as ErrorKind, message: result.error });
    return result;
  }

  /** A result for each image, in order. A bad image is refused alone, so read each `outcome`. */
  addMany(images: NewImages, options: CallOptions & { bulk?: boolean } = {}): Promise<Schemas["WriteResult"][]> {
    return upload(this.#api, this.name, images, { bulk: options.bulk ?? true, signal: options.signal });
  }

  /** Waits until every earlier write is searchable or has failed. */
  async wait({ signal }: CallOptions = {}): Promise<Schemas["WaitResponse"]> {
    let mark = "";
    while (true) {
      const request = { ...this.#request(signal), body: { mark, seconds: POLL_SECONDS } };
      const report = await unwrap(this.#api.POST("/v1/collections/{collection}/wait", request));
      if (report.done) return report;
      mark = report.mark;
    }
  }

  async search(query: Query, { signal }: CallOptions = {}): Promise<Schemas["SearchResponse"]> {
    const request = { ...this.#request(signal), body: await encoded(query) };
    return unwrap(this.#api.POST("/v1/collections/{collection}/search", request));
  }

  async startSession(query: Query, { signal }: CallOptions = {}): Promise<Schemas["Session"]> {
    const request = { ...this.#request(signal), body: await encoded(query) };
    return unwrap(this.#api.POST("/v1/collections/{collection}/sessions", request));
  }

  /** Events in the order of their commits. Nothing is read until the loop over them begins. */
  events(options: EventOptions = {}): AsyncGenerator<Event, void> {
    return events(this.#api, this.name, options);
  }

  /** A cursor that skips everything so far. */
  async latestCursor({ signal }: CallOptions = {}): Promise<string> {
    const params = { path: { collection: this.name }, query: { after: "now" } };
    return (await unwrap(this.#api.GET("/v1/collections/{collection}/events", { params, signal }))).cursor;
  }

  #request(signal?: AbortSignal) {
    return { params: { path: { collection: this.name } }, signal };
  }
}

async function encoded({ image, ...rest }: Query): Promise<Schemas["SearchBody"]> {
  return image === undefined ? rest : { ...rest, image: await base64(image) };
}
