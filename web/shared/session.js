// Who is signed in. A person's work waits, unseen, while that is in doubt, and goes when the
// answer is someone else.

import { cache } from "lit/directives/cache.js";
import { keyed } from "lit/directives/keyed.js";
import { html } from "lit";
import { Api, identity, persist } from "./api.js";
import { tab } from "./tab.js";

export class Session {
  api = null; // One object for as long as the person is the same, whatever their token.
  active = false;
  problem = null;
  #tell;
  #life = new AbortController();

  /** `tell(what)` hears of "began", "resumed", "paused" and "problem". */
  constructor(tell) {
    this.#tell = tell;
  }

  /** Aborted when the session next pauses. */
  get signal() {
    return this.#life.signal;
  }

  async open(server, supply) {
    this.pause();
    const { signal } = (this.#life = new AbortController());
    const api = new Api(server, supply);
    const fail = (problem) => {
      if (signal.aborted) return;
      this.problem = problem;
      this.#tell("problem");
    };
    try {
      await persist(() => api.identify(), { wanted: () => !signal.aborted, waiting: fail });
    } catch (problem) {
      return fail(problem);
    }
    if (signal.aborted) return;
    const same = this.api?.owner === api.owner;
    if (same) this.api.adopt(api);
    else this.api = api;
    this.api.onStranger = () => this.active && this.open(server, supply);
    this.api.onRefused = (problem) => this.active && this.pause(problem);
    forgetMessages(api, (key) => !key.startsWith(`unsent ${api.owner} `));
    Object.assign(this, { active: true, problem: null });
    this.#tell(same ? "resumed" : "began");
  }

  pause(problem = null) {
    this.#life.abort();
    Object.assign(this, { active: false, problem });
    this.#tell("paused");
    if (problem) this.#tell("problem");
  }

  /** The person has signed out, so nothing is kept for them. */
  end() {
    if (this.api) forgetMessages(this.api, () => true);
    this.api = null;
    this.pause();
  }

  isOf(user) {
    return Boolean(this.api) && identity(this.api.user) === identity(user);
  }

  /** What `draw` gives is out of the page during a pause, and comes back as it was left. */
  shown(draw, otherwise) {
    return keyed(this.api, html`${cache(this.active ? draw() : otherwise)}`);
  }
}

const forgetMessages = (api, which) =>
  tab.forget((key) => key.startsWith(`unsent ${api.server} `) && which(key));
