// The search view: starts and resumes sessions, and turns what the user does into calls on them.

import { goBackToBrowsing, noteAddress, readAddress } from "../address.js";
import { openDetail } from "../detail.js";
import { byId } from "../dom.js";
import { narrowed } from "../filters/conditions.js";
import { complain, showMessage } from "../notices.js";
import { arrive, keepingPosition, placeKey } from "../place.js";
import { keepDoing } from "../polling.js";
import { saveSession } from "../saved/saving.js";
import { noteRanking } from "./coverage.js";
import { clearFeedback } from "./feedback.js";
import { focusFirstHit } from "./keyboard.js";
import { Marking } from "./marking.js";
import { tellingMatches } from "./matches.js";
import { clearSearchOptions, showSearchOptions } from "./options.js";
import { NO_QUERY, hasPicture, isSearchable } from "./parts.js";
import { QueryPanel } from "./query.js";
import { clearResults, emptiness } from "./results.js";
import { Session } from "./session.js";

export { noteCounts } from "./coverage.js";

const REFRESH_MILLISECONDS = 5000;
const [answers, message] = [byId("answers"), byId("search-message")];
const panel = new QueryPanel(changeQuery);
let view = null; // the collection, the options, the session and its marking once there is one, and how to start another search
let latest = null; // the work whose outcome is awaited

export const currentFilter = () => view?.options.where;
export const describe = () => ({ size: view.session.size });

export function start(collection, query, where, search) {
  open({ collection, search, options: { where } });
  panel.show(collection, { ...NO_QUERY, ...query });
  showMessage(message, { title: "Searching" });
  scrollTo(0, 0);
  restart();
}

export async function load(collection, address, { size }, search) {
  const session = await Session.resume(collection.api, address.session, size);
  return () => {
    open({ collection, search });
    adopt(session);
  };
}

export function close() {
  view = latest = null;
  for (const clear of [clearResults, clearFeedback, clearSearchOptions]) clear();
  panel.clear();
  noteRanking(null);
}

export function inspect(id) {
  const { collection, session, marking, search, options } = view;
  const hit = [...session.hits, ...session.suggestions].find((each) => each.id === id);
  openDetail(collection, id, {
    hit: hit && { ...hit, matches: tellingMatches(hit, session) },
    judgements: session.judgements.get(id),
    ...(!session.finished && { judge: marking.judge, unjudge: marking.unjudge }),
    search,
    combine: !hasPicture(session.query) && ((picture) => changeQuery({ ...session.query, ...picture })),
    filter: (condition) => restart({ where: narrowed(options.where, condition) }),
    changed: refresh,
  });
}

function open(opened) {
  close();
  view = opened;
  answers.ariaBusy = false;
}

function leave() {
  goBackToBrowsing(view.collection.name, view.options.where);
}

/** Marks answer one query, so another starts without them. */
function changeQuery(query) {
  if (!isSearchable(query)) return leave();
  panel.show(view.collection, query);
  restart({}, () => ({}));
}

/** A session is fixed, so any change starts a new one, with what `carry` keeps of the feedback. Back undoes that. */
function restart(changes = {}, carry = (feedback) => feedback) {
  const { collection, session } = view;
  view.options = { ...view.options, ...changes };
  view.carry = latest && view.carry ? pipe(view.carry, carry) : carry; // a restart may overtake another
  const [{ options, carry: keep }, place] = [view, placeKey()];
  const begin = async () => {
    if (await session?.refresh().catch(() => false)) panel.follow(session.query); // images may have been renamed
    return Session.start(collection.api, panel.query, options, session && keep(session.feedback));
  };
  work(begin, (started) => {
    if (place !== placeKey()) return; // the user has gone back meanwhile
    noteAddress({ collection: collection.name, session: started.id }, { replace: !session || !!readAddress().image });
    adopt(started);
    arrive(describe);
    scrollToResults();
    if (started.query.texts.length && document.activeElement === document.body) focusFirstHit({ preventScroll: true });
  });
}

const pipe = (first, second) => (value) => second(first(value));

function adopt(session) {
  const marking = new Marking(view.collection.api, session, (carry) => restart({}, carry));
  Object.assign(view, { session, marking, options: session.options });
  showSearchOptions(view.collection, view.options, restart);
  noteRanking(() => restart());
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
  latest = view.carry = null;
  answers.ariaBusy = false;
  outcome();
}

function fail(error) {
  if (view.session) {
    adopt(view.session);
    return complain(error);
  }
  const other = { "Choose another picture": () => byId("query-file").click() };
  const actions = error.kind === "UnreadableImage" ? other : { "Try again": () => restart() };
  showMessage(message, { sign: "trouble", title: "The search failed", text: error.message, actions });
}

function show() {
  const { collection, session } = view;
  panel.show(collection, session.query, session);
  view.marking.show();
  showMessage(message, session.hits.length ? {} : emptiness(session.options, restart));
}

/** Only ever upwards, so that a phone stays on the picture while boxes are drawn. */
function scrollToResults() {
  scrollBy(0, Math.min(0, answers.getBoundingClientRect().top - parseFloat(getComputedStyle(answers).scrollMarginTop)));
}

function onPress(button, step, ranksAnew) {
  byId(button).addEventListener("click", () => {
    if (latest || !view.session) return;
    const byKeyboard = answers.querySelector(":focus-visible");
    work(
      () => view.session[step](),
      () => {
        if (!ranksAnew) return keepingPosition(show);
        adopt(view.session);
        if (byKeyboard) focusFirstHit();
        scrollToResults();
      },
    );
  });
}

const refresh = keepDoing(async () => {
  const session = view?.session;
  const changed = !latest && (await session?.refresh());
  if (changed && !latest && session === view?.session) {
    keepingPosition(show);
    await panel.checkPicture(view.collection.api);
  }
  return REFRESH_MILLISECONDS;
});

onPress("refine", "refine", true);
onPress("undo", "undo", true);
onPress("finish", "finish", false);
onPress("more-hits", "extend", false);
byId("save-search").addEventListener("click", () => {
  const { collection, session } = view;
  if (!latest && session) saveSession(collection, session, () => session === view?.session && show());
});
byId("close-search").addEventListener("click", leave);
refresh();
