// Pictures that the user picks, drops or pastes.

import { byId, counted } from "../dom.js";
import { complain, notify } from "../notices.js";
import { picturesIn } from "./folders.js";

const named = (files) => files.map((file) => ({ file, path: file.name }));

/** Calls `search(file)` as long as `maySearch()`, and `add(files)` as long as `mayAdd()`. */
export function acceptPictures({ search, add, maySearch, mayAdd }) {
  const [overlay, adding] = [byId("drop"), byId("drop-add")];
  const holdsFiles = (event) => event.dataTransfer?.types.includes("Files");

  function onPick(button, input, take) {
    byId(button).addEventListener("click", () => byId(input).click());
    byId(input).addEventListener("change", ({ target }) => {
      if (target.files.length) take([...target.files]);
      target.value = "";
    });
  }
  onPick("pick-query", "query-file", ([file]) => search(file));
  onPick("pick-uploads", "upload-files", (files) => add(named(files)));

  async function addFolders(entries) {
    const { files, skipped } = await picturesIn(entries);
    if (!files.length) return notify("There are no pictures in that folder.", "failure");
    if (skipped) notify(`Left out ${counted(skipped, "file")} of other kinds.`);
    add(files);
  }

  document.addEventListener("paste", ({ clipboardData: { files } }) => {
    if (files.length && maySearch()) search(files[0]);
  });
  document.addEventListener("dragover", (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault(); // or the browser leaves the page to show the file
    overlay.hidden = !maySearch();
    const several = event.dataTransfer.items.length > 1 && mayAdd();
    byId("drop-search").hidden = several;
    for (const zone of overlay.children) zone.classList.toggle("over", several || zone.contains(event.target));
  });
  overlay.addEventListener("dragleave", (event) => (overlay.hidden = !overlay.contains(event.relatedTarget)));
  document.addEventListener("drop", (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    overlay.hidden = true;
    const files = [...event.dataTransfer.files];
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    const hasFolder = entries.some((entry) => entry.isDirectory);
    if (!files.length || !maySearch()) return;
    if (!hasFolder && files.length === 1 && !adding.contains(event.target)) search(files[0]);
    else if (!mayAdd()) notify("Your key cannot add images. Drop one picture to search with it.", "failure");
    else if (hasFolder) addFolders(entries).catch(complain);
    else add(named(files));
  });
}
