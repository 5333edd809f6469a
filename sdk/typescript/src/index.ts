/** The TypeScript client for a RegionSeek server. It runs under Node and in browsers. */

import { type Api, type CallOptions, type ConnectOptions, createApi, type Schemas } from "./api.js";
import { Collection } from "./collection.js";
import { unwrap } from "./errors.js";

export type { Api, CallOptions, ConnectOptions, Schemas } from "./api.js";
export { Collection, type Query } from "./collection.js";
export { type ErrorKind, RegionSeekError, unwrap } from "./errors.js";
export type { Event, EventOptions, EventType } from "./events.js";
export type { components, operations, paths } from "./schema.js";
export { base64, type NewImage, type Picture } from "./uploads.js";

export class RegionSeek {
  /** Every route, typed from the OpenAPI file. Pass a call to `unwrap` to get its data or an error. */
  readonly api: Api;

  constructor(options: ConnectOptions) {
    this.api = createApi(options);
  }

  /** Makes no request. */
  collection(name: string): Collection {
    return new Collection(this.api, name);
  }

  async createCollection(
    name: string,
    { signal, ...options }: Omit<Schemas["CreateCollectionBody"], "collection"> & CallOptions = {},
  ): Promise<Collection> {
    await unwrap(this.api.POST("/v1/collections", { body: { ...options, collection: name }, signal }));
    return this.collection(name);
  }
}
