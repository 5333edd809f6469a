// The search view: starts and resumes sessions, and turns what the user does into calls on them.

import { goTo, noteAddress } from "./address.js";
import { focusCard, moveByArrows } from "./cards.js";
import { openDetail } from "./detail.js";
import { byId, html } from "./dom.js";
import { narrowed, showFilter } from "./filter.js";
import { complain, showMessage } from "./notices.js";
import { keepDoing } from "./polling.js";
import { QueryPanel } from "./query.js";
import { clearResults, showResults } from "./results.js";
import { Session } from "./session.js";

const REFRESH_MILLISECONDS = 5000;
const [answers, message] = [byId("answers"), byId("search-message")];
const panel = new QueryPanel((boxes) => restart({ boxes, rounds: [], marks: [] }));
let view = null; // the collection, the query, its options and its session
let latest = null; // the work whose outcome is awaited

export function closeSearch() {
  view = latest = null;
}

export const currentFilter = () => view?.options.where;

export function startSearch(collection, query, boxes, where) {
  open(collection, { boxes, where });
  const mine = Object.assign(view, { query });
  // A query that is at fault fails the search too, which says why.
  panel.open(collection.api, query, boxes).catch(() => mine === view && (byId("query-picture").hidden = true));
  return restart({});
}

export async function resumeSearch(collection, id) {
  const session = await Session.resume(collection.api, id);
  return () => {
    open(collection, {});
    const mine = Object.assign(view, { query: session.query });
    panel.open(collection.api, session.query, session.boxes).catch(() => {
      if (mine === view) byId("query-picture").hidden = true; // the image has been deleted since
    });
    adopt(session);
  };
}

function open(collection, options) {
  view = { collection, options };
  latest = null;
  answers.ariaBusy = false;
  clearResults();
  byId("method").replaceChildren(...collection.methods.map((name) => html("option", {}, name)));
  showMessage(message, { title: "Searching" });
  scrollTo(0, 0);
}

/** A session's query is fixed, so another box, filter or method starts a new one. The browser's Back undoes that. */
function restart(changes) {
  const { collection, query, options, session } = view;
  const boxes = panel.boxes;
  return work(
    async () => {
      await session?.refresh().catch(() => {}); // judged images may have been renamed or deleted since
      const carried = { ...options, boxes, rounds: session?.rounds, marks: session?.marks, ...changes };
      return Session.start(collection.api, query, carried);
    },
    (started) => {
      noteAddress({ collection: collection.name, session: started.id });
      adopt(started);
      scrollToResults();
    },
  );
}

function adopt(session) {
  const { where = {}, method } = session.search;
  Object.assign(view, { session, options: { where, method } });
  showFilter(byId("search-filter"), where, (changed) => restart({ where: changed }));
  show();
}

async function work(task, done) {
  const mine = (latest = task);
  answers.ariaBusy = true;
  const outcome = await task().then(
    (value) => () => done(value),
    (error) => () => fail(error),
  );
  if (mine !== latest) return;
  latest = null;
  answers.ariaBusy = false;
  outcome();
}

function fail(error) {
  if (view.session) {
    show();
    return complain(error);
  }
  const retry = { "Try again": () => restart({}) };
  const other = { "Choose another picture": () => byId("query-file").click() };
  const actions = error.kind === "UnreadableImage" ? other : retry;
  showMessage(message, { sign: "trouble", title: "The search failed", text: error.message, actions });
}

function show() {
  const { session, options } = view;
  panel.show(session);
  byId("method").value = options.method;
  showMarks();
  const filtered = Object.keys(options.where).length > 0;
  const actions = filtered ? { "Clear the filter": () => restart({ where: {} }) } : {};
  const text = `No image is left to show${filtered ? " that passes this filter" : ""}.`;
  showMessage(message, session.hits.length ? {} : { sign: "search", title: "No results", text, actions });
}

function showMarks() {
  showResults(view.collection.api, view.session, { open: inspect, mark });
}

function mark(id, relevant) {
  const { session } = view;
  if (session.finished) return;
  if (session.marks.some((each) => each.id === id && each.relevant === relevant)) session.unmark(id);
  else session.mark({ id, relevant });
  showMarks();
}

function inspect(image) {
  const { collection, session, options } = view;
  openDetail(collection.api, image, {
    judgement: session.judgements.get(image.id)?.at(-1),
    judge: !session.finished && ((judgement) => (view.session.mark(judgement), showMarks())),
    search: (query, boxes) => startSearch(collection, query, boxes, options.where),
    filter: (condition) => restart({ where: narrowed(options.where, condition) }),
  });
}

/** Only ever upwards, so that a phone stays on the picture while boxes are drawn. */
function scrollToResults() {
  scrollBy(0, Math.min(0, answers.getBoundingClientRect().top - parseFloat(getComputedStyle(answers).scrollMarginTop)));
}

function onPress(button, step, fromTheTop) {
  byId(button).addEventListener("click", () => {
    if (latest) return;
    const byKeyboard = answers.querySelector(":focus-visible");
    work(
      () => view.session[step](),
      () => {
        show();
        if (!fromTheTop) return;
        if (byKeyboard) focusCard(byId("hits").firstChild);
        scrollToResults();
      },
    );
  });
}

function onKey(event) {
  const busy = event.target.closest("input:not([type=radio]), select, dialog, .box");
  if (!view?.session || busy || event.ctrlKey || event.metaKey || event.altKey) return;
  const [key, card] = [event.key.toLowerCase(), event.target.closest(".card")];
  if (key === "r") byId("refine").click();
  else if (key === "u") byId("undo").click();
  else if (card && (key === "y" || key === "n")) {
    mark(card.dataset.id, key === "y");
    focusCard(card.nextElementSibling);
  } else if (!card && ["arrowleft", "arrowright", "y", "n"].includes(key) && !event.target.matches("input")) {
    focusCard(byId("hits").firstChild);
  }
}

onPress("refine", "refine", true);
onPress("undo", "undo", true);
onPress("finish", "finish", false);
onPress("more-hits", "extend", false);
byId("method").addEventListener("change", ({ target }) => restart({ method: target.value }));
byId("close-search").addEventListener("click", () =>
  goTo({ collection: view.collection.name, where: view.options.where }),
);
document.addEventListener("keydown", onKey);
["hits", "suggestions"].map(byId).forEach(moveByArrows);
keepDoing(async () => {
  const session = view?.session;
  if (!latest && (await session?.refresh()) && session === view?.session) show();
  return REFRESH_MILLISECONDS;
})();
