// The form that edits a proposal's arguments. `fields` is what the API says of each.

import { html } from "lit";
import { plain } from "../shared/words.js";

export class Form {
  #fields;

  constructor(fields, values, say, user) {
    this.#fields = fields.map((field) => {
      const value = values[field.name];
      const label = field.title ?? say.or(`field_${field.name}`, field.name.replaceAll("_", " "));
      return { ...field, label, ...control({ ...field, value }, say, user) };
    });
  }

  render() {
    return this.#fields.map(
      ({ label, input }) => html`<label class="field"><span>${label}</span>${input}</label>`,
    );
  }

  /** Whether anything in `element`, the <form>, differs from the proposal. */
  isChanged(element) {
    return this.#fields.some((_, index) => isChanged(element.elements[index]));
  }

  /**
   * Only what was changed, so the rest can't be altered on its way through a form.
   * Null if something can't be read, which is then pointed out.
   */
  changes(element) {
    const changes = [];
    for (const [index, { name, read }] of this.#fields.entries()) {
      const input = element.elements[index];
      try {
        if (isChanged(input)) changes.push([name, read(input)]);
      } catch (error) {
        input.setCustomValidity(error.message);
      }
    }
    return element.reportValidity() ? Object.fromEntries(changes) : null;
  }

  /** The labels of the fields that the gate's message, which is meant for a model, is about. */
  blamed(message) {
    const paths = [...message.matchAll(/(?:^|\. )([^\s.:]+)[^\s:]*: /g)].map((found) => found[1]);
    return this.#fields.filter(({ name }) => paths.includes(name)).map(({ label }) => label);
  }
}

function isChanged(input) {
  if (input.type === "checkbox") return input.checked !== input.defaultChecked;
  if (input.options) return [...input.options].some((it) => it.selected !== it.defaultSelected);
  return input.value !== input.defaultValue.replace(/\r\n?/g, "\n");
}

/** An `input` to draw, and how to `read` it. */
function control(field, say, user) {
  const { value, type, choices } = field;
  const text = value === null ? "" : plain(value);
  const orNull = (read) => (input) => (field.optional && !input.value.trim() ? null : read(input));
  if (choices.length) return choice(field, say);
  if (typeof value === "boolean")
    return { input: html`<input type="checkbox" ?checked=${value} />`, read: (it) => it.checked };
  if (type === "number" || type === "integer" || typeof value === "number")
    return {
      input: html`<input inputmode="decimal" value=${text.replace(".", decimalMark(say))} />`,
      read: orNull((it) => number(it.value, field, say)),
    };
  const typed = (kind, shown) => ({
    input: html`<input type=${kind} ?required=${!field.optional} value=${shown} />`,
    read: orNull((it) => it.value),
  });
  if (type === "date" || /^\d{4}-\d\d-\d\d$/.test(text)) return typed("date", text);
  // A time with no offset is read in the user's zone, so that is the zone in which it is shown.
  if (type === "datetime") return typed("datetime-local", text && onClock(text, user.timezone));
  const area = html`<textarea rows="3" .defaultValue=${text}></textarea>`;
  if (type === "array" || type === "object" || (value && typeof value === "object"))
    return { input: area, read: orNull((it) => json(it.value, say)) };
  return {
    input: /[\r\n]/.test(text) ? area : html`<input value=${text} />`,
    read: orNull((it) => it.value),
  };
}

function choice({ value, choices, optional }, say) {
  const multiple = Array.isArray(value);
  const chosen = multiple ? value : [value];
  const same = (a, b) => plain(a) === plain(b);
  const unlisted = [...new Set([...chosen, ...(optional && !multiple ? [null] : [])])]
    .filter((each) => !choices.some((it) => same(it.value, each)))
    .map((each) => ({ value: each, label: each === null ? say("none") : plain(each) }));
  const all = [...unlisted, ...choices];
  const option = (it) =>
    html`<option ?selected=${chosen.some((each) => same(each, it.value))}>${it.label}</option>`;
  return {
    input: html`<select ?multiple=${multiple}>
      ${all.map(option)}
    </select>`,
    read(input) {
      const values = [...input.selectedOptions].map((it) => all[it.index].value);
      return multiple ? values : values[0];
    },
  };
}

const decimalMark = (say) => (say.number(1.5).includes(",") ? "," : ".");

/** In the user's format. The other mark groups thousands where it can, and is else a decimal mark. */
function number(typed, field, say) {
  const [mark, other] = decimalMark(say) === "," ? [",", "."] : [".", ","];
  const grouped = new RegExp(`^[-+]?[1-9]\\d{0,2}([${other}'’\\s]\\d{3})+([${mark}]\\d*)?$`);
  let digits = typed.normalize("NFKC").trim().replace("−", "-");
  if (grouped.test(digits)) digits = digits.replace(new RegExp(`[${other}'’\\s]`, "g"), "");
  digits = digits.replace(",", ".");
  const whole = field.type === "integer";
  if (!(whole ? /^[-+]?\d+$/ : /^[-+]?(\d+\.?\d*|\.\d+)$/).test(digits))
    throw new Error(whole ? say("not_whole") : say("not_number", `12${mark}50`));
  const amount = Number(digits);
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum } = field.limits;
  const broken = [
    ["at_least", minimum, amount < minimum],
    ["at_most", maximum, amount > maximum],
    ["more_than", exclusiveMinimum, amount <= exclusiveMinimum],
    ["less_than", exclusiveMaximum, amount >= exclusiveMaximum],
  ].find((each) => each[2]);
  if (broken) throw new Error(say(broken[0], say.number(broken[1], { maximumFractionDigits: 20 })));
  // Digits that a double would round go as text.
  const exact = typeof field.value === "string" || digits.replace(/\D/g, "").length > 15;
  return exact ? digits : amount;
}

function json(text, say) {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(say("not_json"));
  }
}

function onClock(iso, timeZone) {
  const aware = /(Z|[-+]\d\d:\d\d)$/.test(iso);
  const clock = aware ? new Date(iso).toLocaleString("sv", { timeZone }) : iso;
  return clock.replace(" ", "T").slice(0, 16);
}
