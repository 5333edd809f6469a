/** Sending images, in batches of bounded size. */

import { type Api, type CallOptions, pause, type Schemas } from "./api.js";
import { invalidArgument, RegionSeekError, unwrap } from "./errors.js";

/** The bytes of a picture's file. A File is a Blob, and a Node Buffer is a Uint8Array. */
export type Picture = Blob | Uint8Array | ArrayBuffer;

/** A picture with its id, or a URL for the server to fetch. */
export type NewImage = Pick<Schemas["NewImageInput"], "metadata" | "version" | "replace"> &
  ({ id: string; image: Picture; url?: never } | { id?: string; url: string; image?: never });

export type NewImages = Iterable<NewImage> | AsyncIterable<NewImage>;

const BATCH_IMAGES = 100;
const BATCH_CHARACTERS = 8 * 2 ** 20;
const BACKLOG_PAUSE = 1_000; // milliseconds
const CHUNK_BYTES = 3 * 2 ** 12; // a multiple of three, so that only the last chunk is padded

/** A result for each image, in order. A bulk upload holds back while the server's backlog is full. */
export async function upload(
  api: Api,
  collection: string,
  images: NewImages,
  { bulk, signal }: CallOptions & { bulk: boolean },
): Promise<Schemas["WriteResult"][]> {
  const results: Schemas["WriteResult"][] = [];
  let collectionId = ""; // keeps later batches out of a new collection of the same name
  for await (const batch of batches(images)) {
    const request = { params: { path: { collection } }, body: { images: batch, bulk, collectionId }, signal };
    const send = () => unwrap(api.POST("/v1/collections/{collection}/images", request));
    const response = await (bulk ? whenThereIsRoom(send, signal) : send());
    results.push(...response.results);
    collectionId = response.collectionId;
  }
  return results;
}

async function* batches(images: NewImages): AsyncGenerator<Schemas["NewImageInput"][]> {
  let batch: Schemas["NewImageInput"][] = [];
  let characters = 0;
  for await (const { image, ...rest } of images) {
    const data = image === undefined ? undefined : await base64(image);
    const size = data?.length ?? 0;
    if (batch.length === BATCH_IMAGES || (batch.length && characters + size > BATCH_CHARACTERS)) {
      yield batch;
      [batch, characters] = [[], 0];
    }
    batch.push({ ...rest, data });
    characters += size;
  }
  if (batch.length) yield batch;
}

async function whenThereIsRoom<Result>(send: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
  while (true) {
    try {
      return await send();
    } catch (error) {
      if (!(error instanceof RegionSeekError && error.kind === "Overloaded")) throw error;
      await pause(BACKLOG_PAUSE, signal);
    }
  }
}

/** Pictures travel within JSON, where an id or a filter needs no escaping and has no limit on a URL's length. */
export async function base64(picture: Picture): Promise<string> {
  if (!(picture instanceof Blob || picture instanceof ArrayBuffer || ArrayBuffer.isView(picture))) {
    throw invalidArgument("An image is a Blob, a Uint8Array or an ArrayBuffer. Read the file first.");
  }
  const bytes = new Uint8Array(await new Blob([picture as BlobPart]).arrayBuffer());
  let text = "";
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
    text += btoa(Reflect.apply(String.fromCharCode, null, bytes.subarray(start, start + CHUNK_BYTES)));
  }
  return text;
}
