// A list that the API gives a page at a time, newest first.

import { persist } from "../shared/api.js";

export class Feed {
  rows = null; // Null until the first page has come.
  next;
  problem = null;
  #view;
  #asked = 0;

  constructor(view, path) {
    this.path = path;
    this.#view = view;
    view.addController(this);
  }

  /** As when its reader has signed in again. */
  hostConnected() {
    if (this.problem) this.load();
  }

  load = () => this.#read(this.path, []);
  more = () => this.#read(this.next, this.rows);

  /** The latest request wins. It is repeated through an outage, for as long as its view is shown. */
  async #read(path, before) {
    const mine = ++this.#asked;
    const take = (answer) => {
      if (mine !== this.#asked) return;
      Object.assign(this, answer);
      this.#view.requestUpdate();
    };
    await persist(() => this.#view.api.page(path), {
      wanted: () => mine === this.#asked && this.#view.isConnected,
      waiting: (problem) => take({ problem }),
    }).then(
      ({ rows, next }) => take({ rows: [...before, ...rows], next, problem: null }),
      (problem) => take({ problem }),
    );
  }
}
