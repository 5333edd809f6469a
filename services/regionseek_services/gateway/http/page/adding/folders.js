// Finding the pictures in dropped folders.

const SIDECAR = /\.(xmp|aae|db|ini|thm)$/i;

/** A browser knows no type for most RAW files, so only a type that it does know rules a file out. */
const mayBePicture = ({ name, type }) => (!type || type.startsWith("image/")) && !SIDECAR.test(name);

/** From a drop's entries: the `files`, each with its `path`, and how many others were `skipped`. */
export async function picturesIn(entries) {
  const found = { files: [], skipped: 0 };
  async function visit(entry) {
    if (entry.isDirectory) {
      for await (const inner of entriesOf(entry)) if (!inner.name.startsWith(".")) await visit(inner);
      return;
    }
    const file = await new Promise((resolve) => entry.file(resolve, () => resolve(null)));
    if (file && mayBePicture(file)) found.files.push({ file, path: entry.fullPath.slice(1) });
    else found.skipped++;
  }
  for (const entry of entries) await visit(entry);
  return found;
}

/** A reader gives them a batch at a time. */
async function* entriesOf(folder) {
  const reader = folder.createReader();
  for (;;) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return;
    yield* batch;
  }
}
