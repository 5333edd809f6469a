/** Reading a collection's events by cursor, and following them across lost connections. */

import { type Api, type CallOptions, pause, type Schemas } from "./api.js";
import { invalidArgument, RegionSeekError, unwrap } from "./errors.js";
import { frames } from "./server-sent.js";

export type EventType = "image.ready" | "image.failed" | "image.deleted" | "search.matched";
export type Event = Omit<Schemas["Event"], "type"> & { type: EventType };

export interface EventOptions extends CallOptions {
  /** A cursor, or "now" to skip the past. By default, every event that is kept. */
  after?: string;
  /** Go on waiting for new events, and reconnect when the connection is lost. */
  follow?: boolean;
  /** By default, every type. */
  types?: EventType[];
  /** Only the matches of the saved search with this name. */
  search?: string;
}

const PAGE = 1_000;
const RECONNECT_PAUSE = 500; // milliseconds, and up to as much again at random
const RECONNECT_PATIENCE = 120_000; // milliseconds

export async function* events(api: Api, collection: string, options: EventOptions): AsyncGenerator<Event, void> {
  const { follow, types, search, signal } = options;
  if (types?.length === 0) throw invalidArgument("Name at least one event type, or leave types out for all.");
  let after = options.after;
  const request = () => ({ params: { path: { collection }, query: { after, types, search, limit: PAGE } }, signal });

  // The first page also turns "now" into a cursor, so that a reconnection misses nothing.
  let page: Schemas["EventPage"];
  do {
    page = await unwrap(api.GET("/v1/collections/{collection}/events", request()));
    yield* page.events as Event[];
    after = page.cursor;
  } while (page.more && !follow);

  let failingSince: number | undefined;
  while (follow) {
    try {
      const opening = api.GET("/v1/collections/{collection}/events/stream", { ...request(), parseAs: "stream" });
      for await (const frame of frames((await unwrap(opening))!)) {
        if (frame.event === "error") throw new RegionSeekError(JSON.parse(frame.data!));
        [after, failingSince] = [frame.id ?? after, undefined];
        if (frame.data) yield JSON.parse(frame.data);
      }
    } catch (error) {
      failingSince ??= Date.now();
      const mayPass = error instanceof RegionSeekError && error.retryable;
      if (!mayPass || Date.now() - failingSince > RECONNECT_PATIENCE) throw error;
      await pause(RECONNECT_PAUSE * (1 + Math.random()), signal);
    }
  }
}
