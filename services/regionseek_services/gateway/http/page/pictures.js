// Stored pictures. They are fetched like any call, because an <img> cannot send a key and a URL must not hold one.

import { html } from "./dom.js";

const RETRY_MILLISECONDS = 3000;
const waiting = new WeakMap();
const nearby = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (!isIntersecting) continue;
      nearby.unobserve(target);
      const again = () => target.isConnected && nearby.observe(target);
      waiting
        .get(target)()
        .catch((error) => error.isPassing && setTimeout(again, RETRY_MILLISECONDS));
    }
  },
  { rootMargin: "400px" },
);

/** Runs `load` when the node nears the screen, and again after an outage. Any other failure leaves it blank. */
export function whenNearby(node, load) {
  waiting.set(node, load);
  nearby.observe(node);
}

export const rendition = (api, { id, revision }, kind, region) =>
  api.picture("/rendition", { id, revision, kind: `RENDITION_KIND_${kind}`, region });

export async function showBlob(image, blob) {
  const url = (image.src = URL.createObjectURL(blob));
  await image.decode().finally(() => URL.revokeObjectURL(url));
}

export function thumbnail(api, image) {
  const node = html("img", { alt: "", draggable: false });
  whenNearby(node, async () => showBlob(node, await rendition(api, image, "THUMBNAIL")));
  return node;
}

export function fromBase64(text) {
  return new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))]);
}
