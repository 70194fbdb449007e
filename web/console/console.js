// <recado-console>: the frame, signing in, and the way to each view. It needs recado-chat.js too.

import { html, LitElement, nothing } from "lit";
import { keyed } from "lit/directives/keyed.js";
import { address } from "../shared/api.js";
import base from "../shared/base.css";
import { alert, define, empty, icon, loading } from "../shared/parts.js";
import { Session } from "../shared/session.js";
import { poll, tab } from "../shared/tab.js";
import { download } from "../shared/words.js";
import frame from "./console.css";
import "./history.js";
import people from "./people.css";
import plots from "./usage.css";
import views from "./views.css";
import { VIEWS } from "./views.js";
import { speaker } from "./words.js";

class Console extends LitElement {
  static styles = [base, frame, views, people, plots];
  static properties = {
    token: { attribute: false },
    server: {},
    lang: { reflect: true },
    suggestions: { type: Array },
    showCalls: { type: Boolean, attribute: "show-calls" },
    heads: { state: true },
    conversation: { state: true },
    languages: { state: true }, // Each one's own name, by its code.
    chatless: { state: true },
  };
  #session = new Session((what) => this.#sessionChanged(what));
  #supply;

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
    this.#session.pause();
  }

  willUpdate(changed) {
    if (!this.hasUpdated || changed.has("token") || changed.has("server")) this.#connect();
  }

  #navigated = () => {
    this.renderRoot.querySelector("main")?.scrollTo(0, 0);
    this.requestUpdate();
    this.#readQueues();
  };

  get #key() {
    return `token ${address(this.server)}`;
  }

  /** The names of the views that this service has. */
  get #names() {
    return Object.keys(VIEWS).filter((name) => !(VIEWS[name].chats && this.chatless));
  }

  get #place() {
    const [, named, within, query] = location.hash.match(/^#?(\w*)\/?([^?]*)\??(.*)/);
    return { view: this.#names.includes(named) ? named : this.#names[0], within, query };
  }

  #isLocked(name) {
    return VIEWS[name].operators && !this.#session.api.user.scopes.includes("recado:operate");
  }

  async #connect(pasted = tab.recall(this.#key)) {
    this.#supply = this.token ?? (pasted ? () => pasted : undefined);
    tab.remember(this.#key, pasted);
    await this.#session.open(this.server, this.#supply);
    this.languages ??= await download(`${address(this.server)}words/index.json`);
  }

  #sessionChanged(what) {
    const { api, problem, signal } = this.#session;
    if (problem?.status === 401) tab.remember(this.#key, null);
    if (what === "began") {
      Object.assign(this, { heads: {}, conversation: null });
      api.get("conversations?limit=1").catch((it) => (this.chatless = it.status === 404));
    }
    if (what === "began" || what === "resumed") {
      // A badge can wait, and to find nothing for a user the server tries every pending proposal.
      let round = 0;
      const due = () => round++ % 10 === 0 || VIEWS[this.#place.view].queries;
      poll(signal, 2000, () => due() && this.#readQueues());
    }
    this.requestUpdate();
  }

  async #readQueues() {
    const { api, active, signal } = this.#session;
    if (!active) return;
    const read = (name) =>
      Promise.all(VIEWS[name].queries.map((path) => api.page(path))).then(
        (pages) => [name, { pages }],
        (problem) => [name, { pages: this.heads[name]?.pages, problem }],
      );
    const queues = this.#names.filter((name) => VIEWS[name].queries && !this.#isLocked(name));
    const heads = Object.fromEntries(await Promise.all(queues.map(read)));
    // Drawn afterwards, or `poll` would take a long list's drawing for a slow server.
    setTimeout(() => signal.aborted || (this.heads = heads));
  }

  render() {
    const session = this.#session;
    const say = speaker(this, address(this.server), this.lang || session.api?.user.locale);
    const { view } = this.#place;
    const tabs = () => this.#names.map((name) => this.#tab(say, name, view));
    return html`<div class="frame" lang=${say.language}>
      <header>
        <span class="brand">${MARK} <span>Recado</span></span>
        ${session.active ? html`<nav class="tabs" aria-label=${say("views")}>${tabs()}</nav>` : nothing}
        <div class="account">
          <slot name="account">${session.active ? who(say, session.api.user) : nothing}</slot>
          ${
            session.active && this.#supply && !this.token
              ? html`<button class="quiet" @click=${this.#signOut}>${say("sign_out")}</button>`
              : nothing
          }
          ${this.languages ? this.#languages(say) : nothing}
        </div>
      </header>
      ${session.shown(() => this.#main(say, view), html`<main class="page">${this.#entrance(say)}</main>`)}
    </div>`;
  }

  #tab(say, name, view) {
    const pages = this.heads[name]?.pages ?? [];
    const count = pages.reduce((sum, page) => sum + page.rows.length, 0);
    return html`<a href="#${name}" aria-current=${name === view ? "page" : nothing}>
      ${icon(this.#isLocked(name) ? "lock" : name)} <span>${say(name)}</span>
      ${count ? html`<b>${count}${pages.some((page) => page.next) ? "+" : ""}</b>` : nothing}
    </a>`;
  }

  #languages(say) {
    const option = ([code, name]) =>
      html`<option value=${code} lang=${code} .selected=${code === say.language}>${name}</option>`;
    return html`<select class="languages" aria-label=${say("language")} @change=${this.#translate}>
      ${Object.entries(this.languages).map(option)}
    </select>`;
  }

  /** The chat stays while another view is shown, so that its turn goes on. */
  #main(say, view) {
    return html`<main @recado-decided=${() => this.#readQueues()}>
      ${this.chatless ? nothing : this.#desk(say, view !== "chat")}
      ${view === "chat" ? nothing : keyed(view, html`<div class="page ${view}">${this.#view(say, view)}</div>`)}
    </main>`;
  }

  #desk(say, hidden) {
    const session = this.#session;
    return html`<div class="desk" ?hidden=${hidden}>
      <h1 class="unseen">${say("chat")}</h1>
      <recado-history
        .api=${session.api}
        .say=${say}
        .current=${this.conversation}
        @recado-open=${(event) => this.chat.open(event.detail)}
      ></recado-history>
      <recado-chat
        .token=${this.#supply}
        .server=${session.api.server}
        .suggestions=${this.suggestions}
        .showCalls=${this.showCalls}
        lang=${say.tag}
        @recado-conversation=${(event) => (this.conversation = event.detail.id)}
        @recado-user=${(event) => session.isOf(event.detail) || this.#connect()}
        @recado-unauthorized=${() => session.pause({ status: 401 })}
        >${this.querySelector("[slot=welcome]") && html`<slot name="welcome" slot="welcome"></slot>`}</recado-chat
      >
      <slot name="aside"></slot>
    </div>`;
  }

  #view(say, view) {
    if (this.#isLocked(view))
      return html`<h1 class="unseen">${say(view)}</h1>
        ${empty("lock", say("locked"), say("locked_hint"), html`<slot name="locked"></slot>`)}`;
    return VIEWS[view].draw({
      ...this.#place,
      api: this.#session.api,
      say,
      heads: this.heads[view],
    });
  }

  #entrance(say) {
    const { problem } = this.#session;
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
      <small
        >${say("token_how")}<code
          >recado token USER --tenant TENANT --scope recado:operate</code
        ></small
      >
    </form>`;
  }

  /** A token comes as it was copied: perhaps wrapped, quoted, or with its header. */
  #signIn(event) {
    event.preventDefault();
    const typed = event.target.elements[0].value;
    this.#connect(typed.replace(/^\W*(authorization:\s*)?bearer\s|[\s"'“”\u200b]/gi, ""));
  }

  #signOut() {
    this.#session.end();
    this.#connect(null);
  }

  #translate(event) {
    this.lang = event.target.value;
    this.dispatchEvent(new Event("recado-language"));
  }
}

const who = (say, { id, tenant }) =>
  html`<span class="who"
    >${icon("person")}<span
      ><bdi>${id}</bdi><small><bdi>${tenant || say("no_tenant")}</bdi></small></span
    ></span
  >`;

const MARK = html`<svg viewBox="0 0 32 32" aria-hidden="true">
  <path d="M8 3h16a6 6 0 0 1 6 6v11a6 6 0 0 1-6 6H12l-7 5v-5.8A6 6 0 0 1 2 20V9a6 6 0 0 1 6-6" />
  <path class="tick" d="M10 15l4 4l8-9" />
</svg>`;

define("recado-console", Console);
