// A client of the public HTTP API. The token travels only in a header.

import { createParser } from "eventsource-parser";
import { sleep } from "./tab.js";

const TIMEOUT = 15_000;
const SILENCE = 30_000; // In a stream, the server says something every ten seconds.
const COOKIE_TRUST = 5000;
/** After this, what a person sent is sent again only when they ask. */
export const PATIENCE = 10 * 60_000;

/** Where this script came from, which is where the API is, under whatever prefix. */
const HOME = new URL(".", document.currentScript?.src || location.origin).href;

/** A problem document. A `status` of 0 means that no answer came. */
export class Problem extends Error {
  constructor(status, { detail = "", state } = {}) {
    super(detail);
    Object.assign(this, { status, detail, state });
  }
}

export class Api {
  user = null;
  onStranger; // Called when the credentials turn out to be someone else's.
  onRefused; // Called when a fresh token is refused too.
  #supply;
  #token = null;
  #skew = 0;
  #verified = 0;

  /** Without `supply`, a function that gives a token, the page's cookies identify the user. */
  constructor(server, supply) {
    this.server = address(server);
    this.#supply = supply;
  }

  /** The server's time, since a proposal expires by that clock. */
  now = () => Date.now() + this.#skew;

  /** Names the user on this server, for what a browser keeps. */
  get owner() {
    return `${this.server} ${identity(this.user)}`;
  }

  async identify() {
    this.user = await this.get("me");
    this.#verified = Date.now();
  }

  /** Takes over the same person's newer credentials. */
  adopt(other) {
    this.user = other.user;
    this.#supply = other.#supply;
    this.#token = other.#token;
  }

  get = async (path) => json(await this.#send(path));
  delete = (path) => this.#send(path, { method: "DELETE" });

  /** Sent until it is answered, under one key, so that it acts once. See `persist`. */
  post(path, body = {}, { wanted, waiting }) {
    const request = { method: "POST", body, headers: { "Idempotency-Key": newKey() } };
    const until = Date.now() + PATIENCE;
    return persist(async () => json(await this.#send(path, request)), {
      wanted: () => Date.now() < until && wanted(),
      waiting,
    });
  }

  async page(path) {
    const response = await this.#send(path);
    const next = response.headers.get("Link")?.match(/<(.+?)>; rel="next"/)?.[1];
    return { rows: await json(response), next };
  }

  /** Hands each server-sent event to `listen`, after one named "open", until the stream ends. */
  async stream(path, { signal, headers, ...options }, listen) {
    const line = new AbortController();
    let watch = setTimeout(() => line.abort(), SILENCE);
    try {
      const response = await this.#send(path, {
        ...options,
        headers: { ...headers, Accept: "text/event-stream" },
        signal: AbortSignal.any([signal, line.signal]),
      });
      listen("open");
      const parser = createParser({ onEvent: (it) => listen(it.event, JSON.parse(it.data)) });
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      for (;;) {
        clearTimeout(watch);
        watch = setTimeout(() => line.abort(), SILENCE);
        const { done, value } = await reader.read().catch(noAnswer);
        if (done) return;
        parser.feed(value);
      }
    } finally {
      clearTimeout(watch);
      line.abort();
    }
  }

  async #send(path, options) {
    try {
      return await (this.#supply
        ? this.#withToken(path, options)
        : this.#withCookie(path, options));
    } catch (problem) {
      if (problem.state === "stranger") this.onStranger?.();
      else if (problem.status === 401) this.onRefused?.(problem);
      throw problem;
    }
  }

  async #withToken(path, options) {
    const token = (this.#token ??= this.#obtain());
    try {
      return await this.#fetch(path, await token, options);
    } catch (problem) {
      if (problem.status !== 401 || problem.state) throw problem;
      if (this.#token === token) this.#token = null;
      return this.#fetch(path, await (this.#token ??= this.#obtain()), options);
    }
  }

  /** Another tab can change the cookie at any time. */
  async #withCookie(path, options) {
    if (options?.method || Date.now() - this.#verified > COOKIE_TRUST) await this.#verify();
    return this.#fetch(path, null, options);
  }

  async #obtain() {
    try {
      const asked = Promise.resolve().then(this.#supply);
      const given = await Promise.race([asked, sleep(TIMEOUT).then(noAnswer)]).catch(noAnswer);
      const token = String(given ?? "").trim();
      if (/[^!-~]/.test(token)) throw new Problem(401);
      await this.#verify(token);
      return token;
    } catch (problem) {
      this.#token = null;
      throw problem;
    }
  }

  /** What one person typed must never be sent in the name of the next to sign in. */
  async #verify(token) {
    if (!this.user) return;
    if (identity(await json(await this.#fetch("me", token))) !== identity(this.user))
      throw new Problem(401, { state: "stranger" });
    this.#verified = Date.now();
  }

  async #fetch(path, token, { body, headers, signal = deadline(), ...options } = {}) {
    const response = await fetch(`${this.server}v1/${path}`, {
      ...options,
      signal,
      body: body && JSON.stringify(body),
      headers: {
        ...headers,
        ...(body && { "Content-Type": "application/json" }),
        ...(token && { Authorization: `Bearer ${token}` }),
      },
    }).catch(noAnswer);
    const skew = Date.parse(response.headers.get("Date")) - Date.now();
    this.#skew = Math.abs(skew) > 5000 ? skew : 0; // The header counts whole seconds.
    if (response.ok) return response;
    throw new Problem(response.status, await response.json().catch(() => ({})));
  }
}

/**
 * Repeats `work` through an outage, and while the server is still busy with it, for as long as it
 * is `wanted()`. `waiting(problem)` hears of each outage.
 */
export async function persist(work, { wanted, waiting }) {
  for (let pause = 500; ; pause = Math.min(pause * 1.5, 3000)) {
    try {
      return await work();
    } catch (problem) {
      if (!(passing(problem) || problem.state === "busy") || !wanted()) throw problem;
      waiting(passing(problem) ? problem : null);
      await sleep(pause);
      if (!wanted()) throw problem;
    }
  }
}

export const passing = ({ status }) => status === 0 || status > 500;
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
export const address = (server) =>
  new URL((server || HOME).replace(/\/?$/, "/"), document.baseURI).href;
export const identity = (user) => JSON.stringify([user.tenant, user.id]);

const json = (response) => (response.status === 204 ? null : response.json().catch(noAnswer));

function deadline() {
  const line = new AbortController();
  setTimeout(() => line.abort(), TIMEOUT);
  return line.signal;
}

function noAnswer() {
  throw new Problem(0);
}
