// The progress of a model's download, which a first collection, image or search may have to wait for.

import { serverCalls } from "./api.js";
import { byId } from "./dom.js";
import { keepDoing } from "./polling.js";

const PAUSES = { busy: 700, idle: 3000 }; // milliseconds
const megabytes = (bytes) => Math.round(bytes / 1e6).toLocaleString("en");

export const watchDownloads = keepDoing(async () => {
  const { downloads = [] } = await serverCalls.get("/downloads").catch(() => ({}));
  const sum = (name) => downloads.reduce((bytes, download) => bytes + Number(download[name]), 0);
  const [value, max] = ["doneBytes", "totalBytes"].map(sum);
  byId("download").hidden = !downloads.length;
  byId("download-text").textContent = `Downloading a model: ${megabytes(value)} of ${megabytes(max)} MB`;
  Object.assign(byId("download-bar"), { max: max || 1, value });
  return downloads.length ? PAUSES.busy : PAUSES.idle;
});
