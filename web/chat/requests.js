// The user's proposals in all of their conversations: what is open, and what has ended unseen.

import { device, sleep, visible } from "../shared/tab.js";

const OPEN = ["pending", "executing", "uncertain", "running"];
const RECENT = 14 * 86_400_000;
const LISTED = 50;

export class Requests {
  #api;
  #tell;
  #proposals = new Map();

  /** `tell(proposal)` hears of each change, and `tell()` when changes may have been missed. */
  constructor(api, tell) {
    this.#api = api;
    this.#tell = tell;
  }

  /** A browser opens six connections to a host, so a tab that nobody looks at gives its own back. */
  async follow(life) {
    while (!life.aborted) {
      const line = new AbortController();
      const signal = AbortSignal.any([line.signal, life]);
      document.addEventListener("visibilitychange", () => line.abort(), { signal });
      const hear = (event, proposal) => (event === "open" ? this.#list() : this.#take(proposal));
      await this.#api
        .stream("events", { signal }, hear)
        .catch(() => signal.aborted || this.#tell());
      line.abort();
      await sleep(1000).then(visible);
    }
  }

  /** Those that deserve a tap, outside the conversation that is open; newest first. */
  outside(conversation) {
    const seen = this.#seen;
    const isNews = ({ id, state, confirmable, created_at }) =>
      seen[id] !== state &&
      state !== "superseded" &&
      (!confirmable || (id in seen && state !== "expired")) &&
      this.#api.now() - Date.parse(created_at) < RECENT;
    return [...this.#proposals.values()]
      .filter((each) => each.conversation !== conversation && each.conversation.startsWith("c_"))
      .filter((each) => OPEN.includes(each.state) || isNews(each))
      .sort((a, b) => (a.id < b.id ? 1 : -1));
  }

  /** The user has these before their eyes. */
  see(proposals) {
    const seen = this.#seen;
    if (proposals.every(({ id, state }) => seen[id] === state)) return;
    for (const { id, state } of proposals) seen[id] = state;
    const latest = Object.entries(seen)
      .sort()
      .slice(-4 * LISTED);
    device.remember(`seen ${this.#api.owner}`, Object.fromEntries(latest));
  }

  get #seen() {
    return device.recall(`seen ${this.#api.owner}`) ?? {};
  }

  async #list() {
    const before = new Map(this.#proposals);
    const listed = await this.#api.get(`proposals?own=true&limit=${LISTED}`).catch(() => []);
    // An event that came meanwhile may be newer than the list.
    for (const each of listed)
      if (this.#proposals.get(each.id) === before.get(each.id)) this.#proposals.set(each.id, each);
    this.#tell();
  }

  #take(proposal) {
    this.#proposals.set(proposal.id, proposal);
    this.#tell(proposal);
  }
}
