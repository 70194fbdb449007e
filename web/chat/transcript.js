// What the server has stored of a conversation, put in the order in which it is shown. No I/O.

export class Transcript {
  items = [];
  earlier = null; // The `before` of the page that precedes these.
  #lines = new Map();
  #proposals = new Map();

  /** Takes the newest page. Returns the items that are new, or in a new state. */
  update(page) {
    const first = page.lines.find((line) => line.role !== "receipt");
    if (!first || !this.#lines.has(keyOf(first))) {
      // The page doesn't reach what is held, so there may be a gap between the two.
      this.#lines.clear();
      this.#proposals.clear();
      this.earlier = page.earlier;
    }
    const known = new Set(this.items.map(version));
    this.#add(page, [...page.settled, ...page.proposals]);
    return this.items.filter((item) => !known.has(version(item)));
  }

  prepend(page) {
    this.earlier = page.earlier;
    this.#add(page, page.settled);
  }

  /** The ids of the proposals that a typed yes or no would be about. */
  get shown() {
    const pending = this.items.filter((item) => item.proposal?.state === "pending");
    const meant = pending.filter((item) => item.proposal.confirmable || item === this.items.at(-1));
    return meant.map((item) => item.id);
  }

  #add(page, proposals) {
    for (const each of proposals) this.#proposals.set(each.id, each);
    for (const line of page.lines) {
      const key = keyOf(line);
      if (line.role !== "receipt" && this.#lines.has(key)) continue;
      const item = { key, role: line.role, at: time(line.at), text: line.text, id: line.proposal };
      this.#lines.set(key, line.role === "assistant" ? this.#withoutCards(item) : item);
    }
    // A proposal has one card, at the place where it was last shown.
    const lines = [...this.#lines.values()].sort((a, b) => a.at - b.at);
    const again = new Map(lines.flatMap((line) => (line.again ?? []).map((id) => [id, line])));
    const cards = [...this.#proposals.values()].map(({ id, created_at }) => {
      const line = again.get(id);
      const hint = line?.again.at(-1) === id ? line.hint : "";
      return { key: id, role: "proposal", at: line?.at ?? time(created_at), id, hint };
    });
    cards.sort((a, b) => (a.id < b.id ? -1 : 1));
    const all = [...lines, ...cards].filter((item) => item.id || item.text);
    this.items = [];
    // A receipt takes its proposal's place, unless something was said between them.
    const since = new Set();
    for (const item of all.sort((a, b) => a.at - b.at)) {
      if (item.role === "proposal") since.add(item.id);
      else if (!item.id) since.clear();
      else if (since.has(item.id)) continue;
      this.items.push(item.id ? { ...item, proposal: this.#proposals.get(item.id) } : item);
    }
    const apart = new Set(this.items.filter((it) => it.role === "receipt").map((it) => it.id));
    for (const item of this.items) if (item.role === "proposal") item.past = apart.has(item.id);
  }

  /** A reply may end with earlier proposals that are still pending, and a line on what to type. */
  #withoutCards(line) {
    const all = [...this.#proposals.values()];
    const waiting = all
      .filter((each) => time(each.created_at) < line.at)
      .filter((each) => !(this.#lines.get(`receipt ${each.id}`)?.at < line.at))
      .sort((a, b) => (a.id < b.id ? 1 : -1));
    const last = (text) => waiting.find((it) => lastAsked(text, it) >= 0);
    const cut = last(line.text) ? line.text.length : Math.max(0, line.text.lastIndexOf("\n"));
    const again = [];
    let text = line.text.slice(0, cut);
    for (
      let found;
      (found = last(text));
      text = text.slice(0, Math.max(0, lastAsked(text, found) - 1))
    )
      again.unshift(...waiting.splice(waiting.indexOf(found), 1).map((it) => it.id));
    // The same words may as well be those of a new proposal.
    const anew = (id) => {
      const { state, summary } = this.#proposals.get(id);
      return state !== "pending" && all.some((it) => it.id > id && it.summary === summary);
    };
    if (!again.length || again.some(anew)) return { ...line, text: prose(line.text, all) };
    return { ...line, text: prose(text, all), again, hint: line.text.slice(cut + 1) };
  }
}

/** A reply begins with the summaries of its proposals. Those are shown as cards, not as prose. */
export function prose(text, proposals) {
  for (;;) {
    const ends = [...proposals].flatMap((each) => {
      const quoted = text.indexOf(`“${each.summary}”`);
      return [
        text.startsWith(each.summary) ? lineEnd(text, each.summary.length, each) : 0,
        quoted > 0 && /^.*: $/.test(text.slice(0, quoted))
          ? lineEnd(text, quoted + each.summary.length + 2, each)
          : 0,
      ];
    });
    const end = Math.max(0, ...ends);
    if (!end) return text;
    text = text.slice(end + 1);
  }
}

/** Where a request's words end, or 0 if more follows them. A cap adds its own to the line. */
function lineEnd(text, at, { caps }) {
  const [rest] = text.slice(at).split("\n", 1);
  return !rest || caps.length ? at + rest.length : 0;
}

/** Where a proposal's request begins, if the text ends with it. Otherwise -1. */
function lastAsked(text, proposal) {
  const at = `\n${text}`.lastIndexOf(`\n${proposal.summary}`);
  return at >= 0 && lineEnd(text, at + proposal.summary.length, proposal) === text.length ? at : -1;
}

const keyOf = (line) => `${line.role} ${line.proposal ?? line.at}`;
const version = (item) =>
  `${item.key} ${item.at} ${item.past || item.proposal?.state} ${item.proposal?.awaiting}`;

/** In milliseconds, with the microseconds that `Date` drops. */
const time = (iso) => Date.parse(iso) + Number(`0.${iso.match(/\.\d{3}(\d+)/)?.[1] ?? 0}`);
