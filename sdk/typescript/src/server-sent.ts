/** Reading server-sent events. EventSource cannot send a key, and hides the frames that hold only an id. */

import { RegionSeekError, translated } from "./errors.js";

export type Frame = { id?: string; event?: string; data?: string };

const SILENCE = 35_000; // milliseconds; the server sends a frame every 10 seconds

/** The gateway writes each field on one line. It never ends a stream quietly, so an end or a silence throws. */
export async function* frames(body: ReadableStream<Uint8Array>): AsyncGenerator<Frame, never> {
  const reader = body.getReader();
  const decoder = new TextDecoder();
  const close = () => reader.cancel().catch(() => {}); // a broken stream has thrown already
  let unfinished = "";
  try {
    while (true) {
      const timer = setTimeout(close, SILENCE);
      const { value } = await reader.read().finally(() => clearTimeout(timer));
      if (!value) throw new RegionSeekError({ kind: "Unavailable", message: "The stream of events was cut off." });
      const blocks = (unfinished + decoder.decode(value, { stream: true })).split("\n\n");
      unfinished = blocks.pop() ?? "";
      yield* blocks.map(parse);
    }
  } catch (error) {
    throw translated(error);
  } finally {
    await close();
  }
}

function parse(block: string): Frame {
  const fields = block.split("\n").map((line) => /^(\w+): ?(.*)$/s.exec(line)?.slice(1));
  return Object.fromEntries(fields.filter((field) => field !== undefined));
}
