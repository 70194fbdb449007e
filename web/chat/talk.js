// One open conversation. The server's record is the truth: an event or a reply only prompts a
// new reading of it. The turn under way is kept with its key, so sending it again is safe.

import { newKey, passing, PATIENCE, persist, Problem } from "../shared/api.js";
import { poll, sleep, tab, visible } from "../shared/tab.js";
import { Transcript } from "./transcript.js";

const PAGE = 50;
const LOOK_EVERY = 10_000; // For what was said on another device.

export class Talk {
  transcript = new Transcript();
  turn = null; // What was sent and has no reply yet.
  live = { calls: [], text: "" }; // What has been streamed of that reply.
  calls = new Map(); // Of finished turns, by the key of the user's line. The server keeps none.
  loaded = false;
  busy = false;
  handedOff = false;
  offline = false;
  problem = null;
  #api;
  #tell;
  #life = new AbortController();
  #reading = Promise.resolve();
  #queued = null;
  #due = false;
  #tabs = new BroadcastChannel("recado"); // Carries the id of a conversation that has changed.
  #sending; // Aborts the delivery of the turn, until the server has taken it.

  /** `tell(what, detail)` hears of "change", "news", "conversation" and "returned". */
  constructor(api, id, tell) {
    this.#api = api;
    this.#tell = (...news) => this.#closed || tell(...news);
    this.id = id === undefined ? tab.recall(`open ${api.owner}`) : id;
    this.turn = tab.recall(this.#unsent);
    this.#tabs.onmessage = ({ data }) => data === this.id && this.refresh();
  }

  /** `before` is the same conversation, as it was when its session paused. */
  async start(before) {
    for (const name of before ? ["transcript", "calls", "loaded"] : []) this[name] = before[name];
    this.#name(this.id);
    this.#sending = new AbortController();
    await this.refresh();
    sleep(LOOK_EVERY).then(() => poll(this.#life.signal, LOOK_EVERY, () => this.refresh()));
    if (!this.turn) return;
    if (Date.now() - this.turn.sent < PATIENCE) return this.#deliver();
    if (this.stored) this.#keep(null);
    else this.#fail(new Problem(0, { state: "unsent" }));
  }

  close() {
    this.#life.abort();
    this.#tabs.close();
  }

  /** The turn's message, if the transcript has it. */
  get stored() {
    const { text, after } = this.turn;
    return this.transcript.items.findLast(
      (it) => it.role === "user" && it.at > after && it.text === text,
    );
  }

  /** `choices` were made on cards, and go first. The message can't then approve what they change. */
  async send(text, choices) {
    const after = this.transcript.items.findLast((item) => item.role === "user")?.at ?? 0;
    const shown = choices.length ? [] : this.transcript.shown;
    const turn = { key: newKey(), text, after, shown, sent: Date.now() };
    this.problem = null;
    this.#sending = new AbortController();
    this.#keep(turn);
    await Promise.allSettled(choices);
    if (this.turn === turn) this.#deliver();
  }

  /** The user has since chosen on this proposal's card, so a message about it isn't sent. */
  takeBack(proposal) {
    if (this.turn?.shown.includes(proposal) && this.#sending && !this.stored) this.giveUp();
  }

  /** Called when the user asks to try again, which makes an old message a fresh one. */
  renew() {
    if (this.turn) this.#keep({ ...this.turn, sent: Date.now() });
  }

  giveUp(problem = null) {
    if (!this.stored) this.#tell("returned", this.turn.text);
    this.#sending?.abort();
    this.problem = problem;
    this.#keep(null);
  }

  /** Readings never overlap, so an older one can't overwrite a newer. */
  refresh() {
    return (this.#queued ??= this.#inOrder(async () => {
      this.#queued = null;
      if (this.id) this.#take(await this.#read());
      this.loaded = true;
    }));
  }

  loadEarlier() {
    return this.#inOrder(async () => {
      const { earlier } = this.transcript;
      if (earlier !== null) this.transcript.prepend(await this.#read(`&before=${earlier}`));
    });
  }

  #read(query = "") {
    return this.#api.get(`conversations/${encodeURIComponent(this.id)}?limit=${PAGE}${query}`);
  }

  #inOrder(read) {
    return (this.#reading = this.#reading.then(async () => {
      if (this.#closed) return;
      try {
        await read();
        this.offline = false;
        if (this.problem?.status >= 429 && !this.turn) this.problem = null;
      } catch (problem) {
        if (problem.status === 404) return this.#forget();
        if (!passing(problem)) return this.#fail(problem);
        this.offline = true;
      }
      if (this.offline || ((this.busy || this.handedOff) && !this.turn)) this.#refreshSoon();
      this.#tell("change");
    }));
  }

  async #refreshSoon() {
    if (this.#due) return;
    this.#due = true;
    await sleep(1000).then(visible);
    this.#due = false;
    this.refresh();
  }

  #take(page) {
    const news = this.transcript.update(page);
    if (this.loaded) this.#tell("news", news);
    this.busy = page.busy;
    this.handedOff = page.handed_off;
  }

  async #deliver() {
    const turn = this.turn;
    const signal = AbortSignal.any([this.#life.signal, this.#sending.signal]);
    const current = () => this.turn?.key === turn.key && !this.#closed;
    const attempt = async () => {
      const reply = await this.#post(turn, signal);
      this.#name(reply.conversation);
      await this.refresh();
      if (this.offline) throw new Problem(0);
      return reply;
    };
    try {
      const reply = await persist(attempt, {
        wanted: () => current() && Date.now() - turn.sent < PATIENCE,
        waiting: (outage) => {
          this.offline = Boolean(outage);
          this.#tell("change");
        },
      });
      if (!current() || this.problem) return;
      this.calls.set(this.stored?.key, reply.calls);
      this.#keep(null);
      this.#tabs.postMessage(this.id);
      if (this.busy || this.handedOff) this.refresh();
    } catch (problem) {
      if (!current()) return;
      if (passing(problem)) return this.#fail(new Problem(0, { state: "unsent" }));
      if (![404, 413, 422].includes(problem.status)) return this.#fail(problem);
      this.giveUp(problem);
      this.refresh();
    }
  }

  async #post({ key, text, shown }, signal) {
    let reply;
    const request = {
      method: "POST",
      body: { text, shown, conversation: this.id },
      headers: { "Idempotency-Key": key },
      signal,
    };
    await this.#api.stream("turns", request, (event, data) => {
      if (event === "error") throw new Problem(data.status, data);
      if (event === "reply") reply = data;
      else this.#hear(event, data);
    });
    if (!reply) throw new Problem(0);
    return reply;
  }

  #hear(event, data) {
    const { calls } = this.live;
    if (event === "open") this.offline = false;
    if (event === "started") {
      this.#sending = null;
      this.live = { calls: [], text: "" };
      this.#name(data.conversation);
    }
    if (event === "text") this.live.text += data.text;
    if (event === "calling") calls.push(data);
    if (event === "call") {
      const open = calls.findIndex((call) => call.tool === data.tool && !call.status);
      calls[open < 0 ? calls.length : open] = data;
    }
    if (event === "receipt") this.refresh();
    this.#tell("change");
  }

  /** The conversation was deleted. */
  #forget() {
    if (this.turn) this.giveUp();
    Object.assign(this, {
      transcript: new Transcript(),
      loaded: true,
      busy: false,
      handedOff: false,
    });
    this.#name(null);
    this.#tell("change");
  }

  #name(id) {
    if (this.#closed) return;
    tab.remember(this.#unsent, null);
    this.id = id;
    tab.remember(this.#unsent, this.turn);
    tab.remember(`open ${this.#api.owner}`, id);
    this.#tell("conversation", id);
  }

  #keep(turn) {
    this.turn = turn;
    this.live = { calls: [], text: "" };
    this.offline &&= Boolean(turn);
    tab.remember(this.#unsent, turn);
    this.#tell("change");
  }

  #fail(problem) {
    this.problem = problem;
    this.offline = false;
    this.#tell("change");
  }

  get #unsent() {
    return `unsent ${this.#api.owner} ${this.id}`;
  }

  get #closed() {
    return this.#life.signal.aborted;
  }
}
