// <recado-console>: the frame, signing in, and the way to each view. It needs recado-chat.js too.

import { html, LitElement, nothing } from "lit";
import { keyed } from "lit/directives/keyed.js";
import { Api, HOME } from "../shared/api.js";
import base from "../shared/base.css";
import { alert, define, empty, icon, loading } from "../shared/parts.js";
import { poll, recall, remember } from "../shared/tab.js";
import { speaker } from "../shared/words.js";
import frame from "./console.css";
import "./effect.js";
import "./history.js";
import { QUERIES } from "./queue.js";
import "./timeline.js";
import plots from "./usage.css";
import "./usage.js";
import views from "./views.css";
import words from "./words.js";

const VIEWS = ["chat", "inbox", "operations", "timeline", "usage"];
const FOR_OPERATORS = VIEWS.slice(2);

class Console extends LitElement {
  static styles = [base, frame, views, plots];
  static properties = {
    token: { attribute: false },
    server: {},
    lang: { reflect: true },
    suggestions: { type: Array },
    api: { state: true }, // Once the user is known.
    problem: { state: true },
    heads: { state: true },
    conversation: { state: true },
  };
  #supply;
  #life;
  #say;

  get chat() {
    return this.renderRoot.querySelector("recado-chat");
  }

  connectedCallback() {
    super.connectedCallback();
    addEventListener("hashchange", this.#navigated);
    if (this.hasUpdated) this.#connect();
  }

  disconnectedCallback() {
    super.disconnectedCallback();
    removeEventListener("hashchange", this.#navigated);
    this.#life?.abort();
  }

  willUpdate(changed) {
    if (!this.hasUpdated || changed.has("token") || changed.has("server")) this.#connect();
    const tag = this.lang || this.api?.user.locale || navigator.language;
    if (tag !== this.#say?.tag) this.#say = speaker(words, tag);
  }

  #navigated = () => {
    this.renderRoot.querySelector("main")?.scrollTo(0, 0);
    this.requestUpdate();
    if (this.api) this.#readQueues();
  };

  get #key() {
    return `token ${this.server || HOME}`;
  }

  get #operates() {
    return this.api.user.scopes.includes("recado:operate");
  }

  async #connect(pasted = recall(this.#key)) {
    this.#life?.abort();
    const { signal } = (this.#life = new AbortController());
    this.#supply = this.token ?? (pasted ? () => pasted : undefined);
    Object.assign(this, { api: null, problem: null, heads: {}, conversation: null });
    const api = new Api(this.server || HOME, this.#supply);
    const problem = await api.identify().catch((problem) => problem);
    if (signal.aborted) return;
    if (problem) return this.#leave(problem);
    remember(this.#key, pasted);
    this.api = api;
    // A badge can wait, and to find nothing for a user the server tries every pending proposal.
    let round = 0;
    poll(
      signal,
      2000,
      () => (round++ % 10 === 0 || location.hash.slice(1) in QUERIES) && this.#readQueues(),
    );
  }

  #leave(problem) {
    this.#life.abort();
    if (problem.status === 401) remember(this.#key, null);
    Object.assign(this, { api: null, problem });
  }

  async #readQueues() {
    const { api } = this;
    if (!api) return; // Signed out, though a view that is still shown may ask.
    for (const name of this.#operates ? ["inbox", "operations"] : ["inbox"]) {
      const head = await Promise.all(QUERIES[name].map((path) => api.page(path))).then(
        (pages) => ({ pages }),
        (problem) => ({ pages: this.heads[name]?.pages, problem }),
      );
      if (api !== this.api) return;
      if (head.problem?.status === 401) return this.#leave(head.problem);
      this.heads = { ...this.heads, [name]: head };
    }
  }

  render() {
    const say = this.#say;
    const [named, within] = location.hash.slice(1).split("/");
    const view = VIEWS.includes(named) ? named : "chat";
    return html`<div class="frame" lang=${say.language}>
      <header>
        <span class="brand">${MARK} Recado</span>
        ${this.api ? html`<nav class="tabs" aria-label=${say("views")}>${VIEWS.map((name) => this.#tab(say, name, view))}</nav>` : nothing}
        <div class="account">
          <slot name="account"
            >${this.api ? html`<span class="who">${icon("person")}<bdi>${this.api.user.id}</bdi></span>` : nothing}</slot
          >
          ${
            this.api && this.#supply && !this.token
              ? html`<button class="quiet" @click=${this.#signOut}>${say("sign_out")}</button>`
              : nothing
          }
          <button
            class="quiet"
            lang=${say.language === "es" ? "en" : "es"}
            @click=${this.#translate}
          >
            ${say("other_language")}
          </button>
        </div>
      </header>
      ${this.api ? keyed(this.api, this.#main(say, view, within)) : html`<main class="page">${this.#entrance(say)}</main>`}
    </div>`;
  }

  #tab(say, name, view) {
    const pages = this.heads[name]?.pages ?? [];
    const count = pages.reduce((sum, page) => sum + page.rows.length, 0);
    const locked = FOR_OPERATORS.includes(name) && !this.#operates;
    return html`<a href="#${name}" aria-current=${name === view ? "page" : nothing}>
      ${icon(locked ? "lock" : name)} <span>${say(name)}</span>
      ${count ? html`<b>${count}${pages.some((page) => page.next) ? "+" : ""}</b>` : nothing}
    </a>`;
  }

  /** The chat stays while another view is shown, so that its turn goes on. */
  #main(say, view, within) {
    return html`<main @recado-decided=${() => this.#readQueues()}>
      <div class="desk" ?hidden=${view !== "chat"}>
        <h1 class="unseen">${say("chat")}</h1>
        <recado-history
          .api=${this.api}
          .say=${say}
          .current=${this.conversation}
          @recado-open=${(event) => this.chat.open(event.detail)}
        ></recado-history>
        <recado-chat
          .token=${this.#supply}
          .server=${this.api.server}
          .suggestions=${this.suggestions}
          lang=${say.tag}
          @recado-conversation=${(event) => (this.conversation = event.detail.id)}
          @recado-unauthorized=${() => this.#leave({ status: 401 })}
          >${this.querySelector("[slot=welcome]") && html`<slot name="welcome" slot="welcome"></slot>`}</recado-chat
        >
        <slot name="aside"></slot>
      </div>
      ${view === "chat" ? nothing : keyed(view, html`<div class="page ${view}">${this.#view(say, view, within)}</div>`)}
    </main>`;
  }

  #view(say, view, within) {
    const { api } = this;
    if (FOR_OPERATORS.includes(view) && !this.#operates)
      return html`<h1 class="unseen">${say(view)}</h1>
        ${empty("lock", say("locked"), say("locked_hint"), html`<slot name="locked"></slot>`)}`;
    if (view === "usage") return html`<recado-usage .api=${api} .say=${say}></recado-usage>`;
    if (view === "timeline")
      return html`<recado-timeline
        .api=${api}
        .say=${say}
        .conversation=${within ?? ""}
      ></recado-timeline>`;
    return html`<recado-queue
      .api=${api}
      .say=${say}
      name=${view}
      .heads=${this.heads[view]}
    ></recado-queue>`;
  }

  #entrance(say) {
    const { problem } = this;
    if (!problem) return loading(say);
    if (problem.status !== 401 || this.token) return alert(say, problem, () => this.#connect());
    return html`<form class="panel entrance" @submit=${this.#signIn}>
      <h1>${say("sign_in_title")}</h1>
      <p>${say("sign_in_hint")}</p>
      <label class="field"
        ><span>${say("token")}</span><input type="password" required autocomplete="off"
      /></label>
      ${this.#supply ? alert(say, { words: say("token_refused") }) : nothing}
      <button class="primary">${say("sign_in")}</button>
      <small>${say("token_how")}<code>recado token USER --scope recado:operate</code></small>
    </form>`;
  }

  /** A token comes as it was copied: perhaps wrapped, quoted, or with its header. */
  #signIn(event) {
    event.preventDefault();
    const typed = event.target.elements[0].value;
    this.#connect(typed.replace(/^\W*(authorization:\s*)?bearer\s|[\s"'“”\u200b]/gi, ""));
  }

  #signOut() {
    remember(this.#key, null);
    this.#connect();
  }

  #translate() {
    this.lang = this.#say.language === "es" ? "en" : "es";
    this.dispatchEvent(new Event("recado-language"));
  }
}

const MARK = html`<svg viewBox="0 0 32 32" aria-hidden="true">
  <path d="M8 3h16a6 6 0 0 1 6 6v11a6 6 0 0 1-6 6H12l-7 5v-5.8A6 6 0 0 1 2 20V9a6 6 0 0 1 6-6" />
  <path class="tick" d="M10 15l4 4l8-9" />
</svg>`;

define("recado-console", Console);
