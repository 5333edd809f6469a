// Watches the open collection itself: whether it is still there and the same, and whether its folder can be read.

import { showBanner } from "./notices.js";
import { keepDoing } from "./polling.js";

const PAUSE_MILLISECONDS = 4000;
const identity = ({ id, profile, role }) => `${id} ${profile} ${role}`;
let watched = null;

/** Calls `onChange()` when it is gone, closed to this key, made anew or reindexed. */
export function watchCollection(collection, onChange) {
  watched = collection && { collection, onChange };
  showFolder(collection);
}

function showFolder(collection) {
  const problem = collection?.folderProblem;
  showBanner(
    "folder-trouble",
    problem && `The folder is missing or cannot be read, so changes to it are not followed. ${problem}`,
  );
}

keepDoing(async () => {
  const mine = watched;
  const now = await mine?.collection.api.get("").catch((error) => (error.isRefusal ? {} : Promise.reject(error)));
  if (!mine || mine !== watched) return PAUSE_MILLISECONDS;
  showFolder(now);
  if (identity(now) !== identity(mine.collection)) mine.onChange();
  return PAUSE_MILLISECONDS;
})();
