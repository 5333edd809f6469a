// What the user has done in a session that the server does not hold: unsent marks, and dismissed suggestions.
// It is kept in the browser's local storage, so that it outlasts the tab.

import { inForce } from "./judgements.js";

const PREFIX = "regionseek-draft-";
const KEPT_MILLISECONDS = 30 * 24 * 3600 * 1000;

export class Draft {
  #name;

  constructor(sessionId) {
    this.#name = PREFIX + sessionId;
  }

  get marks() {
    return this.#read().marks;
  }

  set marks(marks) {
    this.#write({ marks: inForce(marks) });
  }

  /** Ids of images. */
  get dismissed() {
    return this.#read().dismissed;
  }

  set dismissed(dismissed) {
    this.#write({ dismissed });
  }

  /** Read each time, since another tab may show the same session. */
  #read() {
    return JSON.parse(localStorage.getItem(this.#name)) ?? { marks: [], dismissed: [] };
  }

  #write(changes) {
    const draft = { ...this.#read(), ...changes, time: Date.now() };
    if (draft.marks.length || draft.dismissed.length) localStorage.setItem(this.#name, JSON.stringify(draft));
    else localStorage.removeItem(this.#name);
  }
}

for (const [name, text] of Object.entries(localStorage)) {
  if (name.startsWith(PREFIX) && JSON.parse(text).time < Date.now() - KEPT_MILLISECONDS) localStorage.removeItem(name);
}
