// A session on the server, with as many of its hits as the user has loaded.

import { inParallel, unless } from "../api.js";
import { randomId } from "../dom.js";
import { Draft } from "./draft.js";
import { groupsOf } from "./groups.js";
import { inForce, roundOf, sameJudgement } from "./judgements.js";
import { queryOf, requestOf } from "./parts.js";

const [PAGE, LARGEST_PAGE] = [24, 1000];
const DEEPEST = { plain: 10_000, grouped: 2000 }; // hits, or groups of them

export class Session {
  #api;
  #upload; // the query's picture, unless that is a stored one
  #unanswered = null; // the feedback or undo whose reply has not come

  /** `options` are as a session's. Earlier `rounds`, `marks` and `dismissed` suggestions are carried over. */
  static async start(api, query, options, { rounds = [], marks = [], dismissed = [] } = {}) {
    let state = await api.post("/sessions", { ...requestOf(query), ...options, limit: PAGE });
    for (const { judgements } of rounds.filter((round) => round.judgements.length)) {
      state = await api.post(`/sessions/${state.id}/feedback`, { judgements: roundOf(judgements) });
    }
    const session = new Session(api, state.id, query.image);
    Object.assign(session.draft, { marks, dismissed });
    session.#take(state, PAGE);
    return session;
  }

  static async resume(api, id, size = PAGE) {
    const session = new Session(api, id);
    session.#take(await session.#read(size), size);
    if ("image" in session.search) session.#upload = await api.picture(`${session.path}/picture`);
    await session.#checkMarks();
    return session;
  }

  constructor(api, id, upload) {
    [this.#api, this.#upload] = [api, upload];
    this.path = `/sessions/${encodeURIComponent(id)}`;
    this.draft = new Draft(id);
  }

  get query() {
    return queryOf(this.search, this.#upload);
  }

  get options() {
    const { where = {}, method, minConfidence, groupBy, perGroup } = this.search;
    return { where, method, minConfidence, groupBy, perGroup };
  }

  /** What a new session takes over from this one. */
  get feedback() {
    return { rounds: this.rounds, marks: this.draft.marks, dismissed: this.draft.dismissed };
  }

  get sent() {
    return inForce(this.rounds.flatMap((round) => round.judgements));
  }

  /** The judgements in force, sent or not, by id. */
  get judgements() {
    return Map.groupBy(inForce([...this.sent, ...this.draft.marks]), ({ id }) => id);
  }

  get hasMore() {
    const found = groupsOf(this.hits, this.search).length;
    return found >= this.size && this.size + PAGE <= DEEPEST[this.search.groupBy ? "grouped" : "plain"];
  }

  async refine() {
    await this.#checkMarks();
    const sent = this.draft.marks;
    const unsent = (mark) => !sent.some((each) => sameJudgement(each, mark));
    await this.#edit("feedback", { judgements: roundOf(sent) }, (marks) => marks.filter(unsent));
  }

  /** The round's judgements come back as marks, so that one slip does not cost them all. */
  undo() {
    const { judgements } = this.rounds.at(-1);
    return this.#edit("undo", {}, (marks) => [...judgements, ...marks]);
  }

  async finish() {
    if (this.draft.marks.length) await this.refine();
    const { logged } = await this.#api.post(`${this.path}/finish`);
    Object.assign(this, { finished: true, logged });
  }

  async extend() {
    this.#take(await this.#read(this.size + PAGE), this.size + PAGE);
  }

  /** Whether it had changed, as it does when an image is taken down. */
  async refresh() {
    const { tag, size } = this;
    const state = await this.#read(size, tag);
    if (state.tag === tag || this.tag !== tag || this.size !== size) return false;
    this.#take(state, size);
    await this.#checkMarks();
    return true;
  }

  /** Always from the first hit, since deletes shift the later ones. The server remembers them, so this is cheap. */
  async #read(size, unlessTag) {
    const page = (offset) => ({ offset, limit: Math.min(LARGEST_PAGE, size - offset) });
    const state = await this.#api.get(this.path, { ...page(0), unlessTag });
    for (let offset = LARGEST_PAGE; offset < size && state.tag !== unlessTag; offset += LARGEST_PAGE) {
      state.hits.push(...(await this.#api.get(this.path, page(offset))).hits);
    }
    return state;
  }

  /** If the reply is lost, the same action repeats its request id, so that the server applies it once. */
  async #edit(step, fields, changeMarks) {
    const action = JSON.stringify([step, fields]);
    const requestId = this.#unanswered?.action === action ? this.#unanswered.requestId : randomId();
    this.#unanswered = { action, requestId, changeMarks };
    const state = await this.#api.post(`${this.path}/${step}`, { ...fields, requestId });
    this.#take(state, state.search.limit, true);
  }

  /** A refresh can also show that an edit was applied, by the number of rounds. */
  #take(state, size, edited = state.rounds.length !== this.rounds?.length) {
    if (edited && this.#unanswered) {
      this.draft.marks = this.#unanswered.changeMarks(this.draft.marks);
      this.#unanswered = null;
    }
    Object.assign(this, state, { size });
  }

  /** An unsent mark follows its picture to a new name, and lapses if the picture is deleted or replaced. */
  async #checkMarks() {
    const moves = new Map();
    await inParallel(this.draft.marks, async ({ id, revision }) => {
      const image = await this.#api.get("/image", { id }).catch(unless("NotFound"));
      if (image?.revision && image.revision === (revision ?? image.revision)) return;
      moves.set(id, this.hits.find((hit) => hit.revision === revision)?.id);
    });
    const moved = (mark) => (moves.has(mark.id) ? { ...mark, id: moves.get(mark.id) } : mark);
    if (moves.size) this.draft.marks = this.draft.marks.map(moved).filter(({ id }) => id);
  }
}
