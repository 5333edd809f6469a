// The view of this key's recent searches.

import { goTo } from "../address.js";
import { moveByArrows, showBadges } from "../cards.js";
import { byId, counted, html, moment, showItems } from "../dom.js";
import { complain, showMessage } from "../notices.js";
import { Draft } from "./draft.js";
import { queryOf, titleOf } from "./parts.js";
import { queryPicture } from "./query_picture.js";

const PAGE = 100;
const [grid, message, more] = ["recent-grid", "recent-message", "more-recent"].map(byId);
let view = null; // the collection, and the pages of sessions that have been read

export const describe = () => ({ size: view.pages.length });

export async function load(collection, _, { size = 1 }) {
  const pages = [];
  do pages.push(await nextPage(collection, pages));
  while (pages.length < size && pages.at(-1).nextPageToken);
  return () => {
    close();
    view = { collection, pages };
    show();
  };
}

export function close() {
  view = null;
  grid.replaceChildren();
}

const nextPage = ({ api }, pages) => api.get("/sessions", { limit: PAGE, pageToken: pages.at(-1)?.nextPageToken });

/** Each change of filter or method starts a session. The newest with any marks, and the newest without, stand for all. */
function distinct(sessions) {
  const keyOf = ({ id, search, rounds, unsent }) =>
    JSON.stringify(["image" in search ? id : queryOf(search), rounds + unsent > 0]);
  return [...Map.groupBy(sessions, keyOf).values()].map(([newest]) => newest);
}

function show() {
  const sessions = view.pages.flatMap((page) => page.sessions);
  const shown = distinct(sessions.map((each) => ({ ...each, unsent: new Draft(each.id).marks.length })));
  showItems(grid, shown, ({ id }) => id, tile);
  more.hidden = !view.pages.at(-1).nextPageToken;
  showMessage(message, shown.length ? {} : { sign: "search", title: "No searches yet" });
}

function tile({ id, search, rounds, finished, unsent, startedAt }) {
  const [{ collection }, title] = [view, titleOf(search)];
  const click = () => goTo({ collection: collection.name, session: id });
  const picture = queryPicture(collection.api, search, `/sessions/${id}/picture`);
  const node = html(
    "li",
    { class: "card", "data-id": id },
    html("button", { class: "picture", "aria-label": `Go on with ${title}`, click }, picture),
    html("span", { class: "badges" }),
    html("div", { class: "caption titled" }, html("bdi", { class: "name", title }, title), moment(startedAt * 1000)),
  );
  showBadges(node, {
    rounds: finished ? "Finished" : rounds && counted(rounds, "round"),
    unsent: unsent && `${counted(unsent, "mark")} unsent`,
  });
  return node;
}

more.addEventListener("click", async () => {
  const [mine, { collection, pages }] = [view, view];
  const page = await nextPage(collection, pages).catch(complain);
  if (!page || mine !== view) return;
  view.pages = [...pages, page];
  show();
});
moveByArrows(grid);
