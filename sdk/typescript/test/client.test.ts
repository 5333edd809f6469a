/** Run by tests/client/test_typescript.py, which starts the server and makes the pictures. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { type AddressInfo, connect, createServer as createRelay, type Server, type Socket } from "node:net";
import { test } from "node:test";

import { type ErrorKind, type Event, RegionSeek, RegionSeekError, unwrap } from "regionseek-client";

const { SERVER: url = "", KEY: key, PICTURES } = process.env;
const client = new RegionSeek({ url, key });
const picture = (number: number) => readFileSync(`${PICTURES}/${number}.png`);
const failure = (kind: ErrorKind, message = /./) => ({ name: "RegionSeekError", kind, message });
let collections = 0;

async function filled(count: number) {
  const photos = await client.createCollection(`typescript-${collections++}`, { profile: "classic-firm" });
  for (let n = 0; n < count; n++) await photos.add({ id: String(n), image: picture(n), metadata: { n } });
  await photos.wait();
  return photos;
}

async function listen(server: Server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function all(events: AsyncIterable<Event>) {
  const found = [];
  for await (const event of events) found.push(event);
  return found;
}

test("every kind of bytes arrives whole, under any id", async () => {
  const photos = await filled(0);
  const ids = ['a "b"\\c', "../写真?x=1", "buffer"] as const;
  await photos.add({ id: ids[0], image: new Blob([picture(0)]), metadata: { note: "é".repeat(20_000) } });
  await photos.add({ id: ids[1], image: new Uint8Array(picture(1)).buffer });
  await photos.add({ id: ids[2], image: Buffer.concat([Buffer.from("junk"), picture(2)]).subarray(4) });
  assert.equal((await photos.wait()).ready, "3");
  for (const [n, id] of ids.entries()) {
    const { hits } = await photos.search({ image: picture(n), limit: 1 });
    assert.equal(hits[0]?.id, id);
    assert.equal((await fetch(hits[0].thumbnailUrl)).headers.get("content-type"), "image/jpeg");
  }
  const again = { id: "buffer", image: picture(2), replace: false };
  await assert.rejects(photos.add(again), failure("AlreadyExists"));
  const [result] = await photos.addMany([again]);
  assert.equal(result?.identical, true);
});

test("many images go in batches, wait for room, and are refused one by one", async () => {
  const { name } = await filled(0);
  const sizes: number[] = [];
  const send = async (request: Request) => {
    sizes.push((await request.clone().json()).images.length);
    return sizes.length === 2 ? Response.json({ kind: "Overloaded", message: "Full." }, { status: 429 }) : fetch(request);
  };
  async function* images() {
    for (let n = 0; n < 102; n++) yield { id: n % 50 === 1 ? String(n) : "", image: picture(n % 3) };
  }
  const results = await new RegionSeek({ url, key, fetch: send }).collection(name).addMany(images());
  assert.deepEqual(sizes, [100, 2, 2]);
  assert.deepEqual(results.flatMap((result, n) => (result.outcome === "OUTCOME_APPLIED" ? [n] : [])), [1, 51, 101]);
  assert.equal(results[0]?.errorKind, "InvalidArgument");
});

test("the generated routes take feedback and raw bytes, and give pictures", async () => {
  const photos = await filled(4);
  const session = await photos.startSession({ image: picture(0), where: { n: { $gt: 0 } } });
  const path = { collection: photos.name, sessionId: session.id };
  const { hits } = await unwrap(
    client.api.POST("/v1/collections/{collection}/sessions/{sessionId}/feedback", {
      params: { path },
      body: { judgements: [{ id: "1", relevant: false }] },
    }),
  );
  assert.deepEqual(hits.map((hit) => hit.id).sort(), ["2", "3"]);
  const params = { path, query: { id: "raw" } };
  await unwrap(client.api.PUT("/v1/collections/{collection}/image", { params, body: picture(4) }));
  await photos.wait();
  const preview = await unwrap(client.api.GET("/v1/collections/{collection}/rendition", { params, parseAs: "blob" }));
  assert.equal(preview.type, "image/jpeg");
});

test("mistakes are caught by the types, and again when they run", async () => {
  const photos = await filled(1);
  // @ts-expect-error: there is no such field
  await assert.rejects(photos.search({ imageId: "0", filter: {} }), failure("InvalidArgument", /where/));
  // @ts-expect-error: a path is no picture
  await assert.rejects(photos.add({ id: "a", image: "a.jpg" }), failure("InvalidArgument", /Read the file/));
  const where = { $and: [{ tenant: undefined }] };
  await assert.rejects(photos.search({ imageId: "0", where }), failure("InvalidArgument", /tenant is undefined/));
  await assert.rejects(photos.search({ imageId: "0", limit: NaN }), failure("InvalidArgument", /NaN/));
});

test("the server's, a proxy's and the network's failures are all RegionSeekErrors", async () => {
  const error = await client.collection("none").wait().catch((thrown: unknown) => thrown);
  assert.ok(error instanceof RegionSeekError && error.requestId);
  assert.deepEqual([error.kind, error.status, error.retryable], ["NotFound", 404, false]);
  await assert.rejects(new RegionSeek({ url }).collection("none").wait(), failure("Unauthenticated"));
  await assert.rejects(client.collection("none").wait({ signal: AbortSignal.abort() }), { name: "AbortError" });

  const proxy = createServer((_, response) => response.writeHead(502, { connection: "close" }).end("<h1>Bad</h1>"));
  const behind = new RegionSeek({ url: await listen(proxy) }).collection("none");
  await assert.rejects(behind.wait(), failure("Unavailable", /proxy, answered 502/));
  proxy.removeAllListeners("request").on("request", (request) => request.socket.destroy());
  await assert.rejects(behind.wait(), failure("Unavailable", /cannot be reached/));
  proxy.close();
});

test("events are listed after a cursor, and by type", async () => {
  const photos = await filled(2);
  const after = await photos.latestCursor();
  const params = { path: { collection: photos.name } };
  await unwrap(client.api.POST("/v1/collections/{collection}/images/delete", { params, body: { ids: ["0"] } }));
  const events = await all(photos.events());
  assert.deepEqual(events.map((event) => event.type), ["image.ready", "image.ready", "image.deleted"]);
  assert.deepEqual(await all(photos.events({ after })), events.slice(2));
  assert.deepEqual(await all(photos.events({ types: ["image.deleted", "image.failed"] })), events.slice(2));
});

test("a follower misses and repeats nothing when its connection is cut", async (context) => {
  const photos = await filled(1);
  const sockets: Socket[] = [];
  const cut = () => sockets.splice(0).forEach((socket) => socket.destroy());
  const relay = createRelay((near) => {
    const far = connect(Number(new URL(url).port), "127.0.0.1");
    sockets.push(near.on("error", () => {}), far.on("error", () => {}));
    near.pipe(far).pipe(near);
  });
  context.after(() => (cut(), relay.close()));
  const relayed = new RegionSeek({ url: await listen(relay), key }).collection(photos.name);
  const seen: string[] = [];
  const ids = ["0", "é\u2028写真", "cut", "last"];
  for await (const event of relayed.events({ follow: true })) {
    if (seen.push(event.imageId) === ids.length) break;
    if (ids[seen.length] === "cut") cut();
    await photos.add({ id: ids[seen.length]!, image: picture(seen.length) });
    await photos.wait();
  }
  assert.deepEqual(seen, ids);
});

test("a follower ends when it is aborted, or its key is revoked or expires", async () => {
  const photos = await filled(1);
  const signal = AbortSignal.timeout(300);
  await assert.rejects(all(photos.events({ follow: true, after: "now", signal })), { name: "TimeoutError" });
  for (const expiresIn of [undefined, 1]) {
    const { id: keyId, secret } = await unwrap(client.api.POST("/v1/keys", { body: { role: "ROLE_READ", expiresIn } }));
    const following = all(new RegionSeek({ url, key: secret }).collection(photos.name).events({ follow: true }));
    if (!expiresIn) setTimeout(() => client.api.DELETE("/v1/keys/{keyId}", { params: { path: { keyId } } }), 200);
    await assert.rejects(following, failure("Unauthenticated", expiresIn ? /expired/ : /revoked/));
  }
});
