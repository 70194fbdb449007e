// Wording. Each language's phrases are data, in src/recado/lang/CODE/console.json; `{}` takes a
// value. English is built in, and the service gives the others.

import { device } from "./tab.js";

/**
 * `english` holds the sections of console.json that a script needs. The function that is returned
 * gives `say(name, ...values)` at once, in English or as last time, and draws `host` again when the
 * language has come.
 */
export function speakers(english) {
  const known = new Map();
  return (host, server, wanted) => {
    const tag = canonical(wanted) ?? canonical(navigator.language) ?? "en";
    const address = `${server}words/${tag.split("-")[0]}.json`;
    let entry = known.get(`${address} ${tag}`);
    if (!entry) {
      entry = { say: speaker(english, device.recall(address), tag), due: 0 };
      known.set(`${address} ${tag}`, entry);
    }
    if (entry.due <= Date.now() && !/^en\b/.test(tag)) {
      entry.due = Infinity;
      entry.hosts = new Set();
      download(address).then((words) => {
        if (words === undefined) entry.due = Date.now() + 5000;
        else entry.say = speaker(english, words, tag);
        for (const each of entry.hosts) each.requestUpdate();
        entry.hosts = null;
      });
    }
    entry.hosts?.add(host);
    return entry.say;
  };
}

/** Null for a language that the service lacks, and undefined if it didn't answer. */
export async function download(address) {
  try {
    const response = await fetch(address, { signal: AbortSignal.timeout(15_000) });
    if (!response.ok) return response.status === 404 ? null : undefined;
    const words = await response.json();
    device.remember(address, words);
    return words;
  } catch {}
}

function canonical(tag) {
  try {
    return Intl.getCanonicalLocales(tag.split(/[.@]/)[0].replaceAll("_", "-"))[0];
  } catch {}
}

function speaker(english, words, tag) {
  const all = Object.create(null);
  for (const section in english) Object.assign(all, english[section], words?.[section]);
  const say = (name, ...values) => (all[name] ?? name).replaceAll("{}", () => values.shift());

  say.language = words ? tag.split("-")[0] : "en";
  say.tag = tag;
  say.number = (value, options) => value.toLocaleString(tag, options);
  say.date = (at, options) => new Date(at).toLocaleString(tag, options);
  say.moment = (at) => say.date(at, { dateStyle: "medium", timeStyle: "short" });
  say.day = (day, options) =>
    say.date(day, { day: "numeric", month: "short", timeZone: "UTC", ...options });
  say.or = (name, otherwise) => (name in all ? say(name) : otherwise);
  say.problem = ({ status = 500, words }) =>
    words ?? say.or(`problem_${Math.min(status, 500)}`, say("problem_400"));
  say.duration = (seconds) => {
    if (seconds < 0.001) return "<1\u00a0ms";
    const [size, unit] = UNITS.find(([size]) => seconds >= size) ?? UNITS.at(-1);
    const maximumFractionDigits = seconds / size < 10 && size >= 1 ? 1 : 0;
    return `${say.number(seconds / size, { maximumFractionDigits })}\u00a0${unit}`;
  };
  return say;
}

const UNITS = [
  [86400, "d"],
  [3600, "h"],
  [60, "min"],
  [1, "s"],
  [0.001, "ms"],
];

/** An argument's value as text. */
export const plain = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** A person's name within a sentence, whichever way its script runs. */
export const isolated = (name) => `\u2068${name}\u2069`;
