// A session on the server, with the marks that have not been sent yet.

import { sides } from "./boxes.js";
import { inForce, roundOf } from "./judgements.js";

const PAGE = 24;
const newRequestId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export class Session {
  #api;
  #unanswered = null; // the feedback or undo whose reply has not come

  /** `query` holds an `image`, an `imageId` or `text`. Earlier `rounds` and `marks` are carried over. */
  static async start(api, query, { boxes = [], where, method, rounds = [], marks = [] }) {
    const [wanted, unwanted] = [false, true].map((kind) =>
      boxes.filter((box) => Boolean(box.unwanted) === kind).map(sides),
    );
    let state = await api.post("/sessions", { ...query, boxes: wanted, unwanted, where, method, limit: PAGE });
    for (const { judgements } of rounds) {
      state = await api.post(`/sessions/${state.id}/feedback`, { judgements: roundOf(judgements) });
    }
    const session = new Session(api, state, query);
    session.#keep(marks);
    return session;
  }

  static async resume(api, id) {
    const path = `/sessions/${encodeURIComponent(id)}`;
    const state = await api.get(path);
    const { imageId, text } = state.search;
    return new Session(
      api,
      state,
      imageId || text ? { imageId, text } : { image: await api.picture(`${path}/picture`) },
    );
  }

  constructor(api, state, query) {
    this.#api = api;
    this.query = query;
    this.marks = JSON.parse(sessionStorage.getItem(`marks-${state.id}`)) ?? [];
    this.#take(state);
  }

  get boxes() {
    return [...this.search.boxes, ...this.search.unwanted.map((box) => ({ ...box, unwanted: true }))];
  }

  /** The judgements in force, sent or not, by id. */
  get judgements() {
    return Map.groupBy(inForce([...this.rounds.flatMap((round) => round.judgements), ...this.marks]), ({ id }) => id);
  }

  mark(judgement) {
    this.#keep(inForce([...this.marks, judgement]));
  }

  unmark(id) {
    this.#keep(this.marks.filter((mark) => mark.id !== id));
  }

  async refine() {
    const sent = this.marks;
    const applied = () => this.#keep(this.marks.filter((mark) => !sent.includes(mark)));
    try {
      await this.#edit("feedback", { judgements: roundOf(sent) }, applied);
    } catch (error) {
      if (error.kind === "NotFound") await this.#dropDeleted();
      throw error;
    }
  }

  /** The round's judgements come back as marks, so that one slip does not cost them all. */
  undo() {
    const { judgements } = this.rounds.at(-1);
    return this.#edit("undo", {}, () => this.#keep(inForce([...judgements, ...this.marks])));
  }

  async finish() {
    if (this.marks.length) await this.refine();
    await this.#api.post(`/sessions/${this.id}/finish`);
    this.finished = true;
  }

  async extend() {
    const { hits } = await this.#api.get(`/sessions/${this.id}`, { offset: this.offset, limit: PAGE });
    const known = new Set(this.hits.map((hit) => hit.id));
    this.hits = [...this.hits, ...hits.filter((hit) => !known.has(hit.id))];
    this.offset += hits.length;
    this.hasMore = hits.length === PAGE;
  }

  /** Whether it had changed, as it does when an image is taken down. */
  async refresh() {
    const known = this.tag;
    const state = await this.#api.get(`/sessions/${this.id}`, { unlessTag: known });
    const changed = state.tag !== known && this.tag === known;
    if (changed) this.#take(state);
    return changed;
  }

  /** If the reply is lost, the same action repeats its request id, so that the server applies it once. */
  async #edit(path, fields, applied) {
    const action = JSON.stringify([path, fields]);
    const requestId = this.#unanswered?.action === action ? this.#unanswered.requestId : newRequestId();
    this.#unanswered = { action, requestId, applied };
    this.#take(await this.#api.post(`/sessions/${this.id}/${path}`, { ...fields, requestId }), true);
  }

  /** A refresh can also show that an edit was applied, by the number of rounds. */
  #take(state, edited = state.rounds.length !== this.rounds?.length) {
    if (edited) {
      this.#unanswered?.applied();
      this.#unanswered = null;
    }
    Object.assign(this, state);
    this.offset = state.search.offset + state.hits.length;
    this.hasMore = state.hits.length === (state.search.limit ?? state.hits.length) && state.hits.length > 0;
  }

  #keep(marks) {
    this.marks = marks;
    if (marks.length) sessionStorage.setItem(`marks-${this.id}`, JSON.stringify(marks));
    else sessionStorage.removeItem(`marks-${this.id}`);
  }

  async #dropDeleted() {
    const check = ({ id }) =>
      this.#api.get("/image", { id }).catch((error) => error.kind === "NotFound" && this.unmark(id));
    await Promise.all(this.marks.map(check));
  }
}
