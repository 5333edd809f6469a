// Marking a session's images and dismissing its suggestions, and showing the outcome.

import { openImage } from "../address.js";
import { showFeedback } from "./feedback.js";
import { judgeTheSame } from "./judgements.js";
import { showResults } from "./results.js";

export class Marking {
  /** Calls `restart(carry)` for a new session with what `carry` keeps of this one's feedback. */
  constructor(api, session, restart) {
    Object.assign(this, { api, session, restart, draft: session.draft });
  }

  show() {
    showResults(this.api, this.session, { open: openImage, mark: this.#toggle, dismiss: this.#dismiss });
    showFeedback(this.api, this.session, { open: openImage, unmark: (id) => this.#remove((each) => each.id === id) });
  }

  judge = (judgement) => {
    this.draft.marks = [...this.draft.marks, judgement];
    this.show();
  };

  unjudge = (judgement) => this.#remove((each) => judgeTheSame(each, judgement));

  #toggle = ({ id, revision }, relevant) => {
    const same = (each) => each.id === id && each.relevant === relevant;
    if (this.draft.marks.some(same)) this.#remove(same);
    else this.judge({ id, revision, relevant });
  };

  #dismiss = (id) => {
    this.draft.dismissed = [...this.draft.dismissed, id];
    this.show();
  };

  /** The server cannot take back one judgement of a round, so removing a sent one starts a session without it. */
  #remove(goes) {
    const kept = (judgements) => judgements.filter((each) => !goes(each));
    this.draft.marks = kept(this.draft.marks);
    this.show();
    if (!this.session.sent.some(goes)) return;
    this.restart(({ rounds = [], ...rest }) => ({
      ...rest,
      rounds: rounds.map((round) => ({ judgements: kept(round.judgements) })),
    }));
  }
}
