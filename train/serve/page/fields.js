// One control for each kind of column.

import { html } from "./dom.js";
import { cellText, isEmpty } from "./format.js";

const MOST_CHOICES = 100;
const SHOWN_DIGITS = 10;
const alphabetical = new Intl.Collator(undefined, { numeric: true }).compare;
const option = (value, text = value) => html("option", { value }, text);
let made = 0;

// Each gives its element, and a function that shows a cell in it.

function typedIn(column, attributes, changed) {
  const input = html(column.kind === "text" ? "textarea" : "input", {
    ...attributes,
    type: column.role === "as_of" ? "date" : null,
    inputmode: column.kind === "number" && column.limits?.[0] >= 0 ? "decimal" : null,
    spellcheck: String(column.kind === "text"),
    input: () => changed(input.value),
  });
  return [input, (cell) => (input.value = typeof cell === "number" ? Number(cell.toPrecision(SHOWN_DIGITS)) : (cell ?? ""))];
}

function suggested(column, attributes, changed) {
  const id = `${attributes.id}-levels`;
  const [input, set] = typedIn(column, { ...attributes, list: id }, changed);
  return [[input, html("datalist", { id }, column.levels.map((level) => option(level)))], set];
}

function chosen(column, attributes, changed) {
  const levels = column.levels.filter((level) => level).sort(alphabetical);
  const select = html("select", { ...attributes, change: () => changed(select.value) }, option("", "–"));
  select.append(...levels.map((level) => option(level)));
  const set = (cell) => {
    const text = String(cell ?? "");
    if (![...select.options].some(({ value }) => value === text)) select.append(option(text));
    select.value = text;
  };
  return [select, set];
}

function yesOrNo(column, { id }, changed) {
  const radios = [0, 1].map((value) => html("input", { type: "radio", name: id, change: () => changed(value) }));
  const choices = ["No", "Yes"].map((word, at) => html("label", {}, radios[at], html("span", {}, word)));
  const group = html("div", { class: "segments", role: "radiogroup", "aria-label": column.label }, choices);
  return [group, (cell) => radios.forEach((radio, at) => (radio.checked = !isEmpty(cell) && Number(cell) === at))];
}

function controlFor(column) {
  if (column.kind === "yes or no") return yesOrNo;
  if (column.kind !== "category") return typedIn;
  return column.levels.length > MOST_CHOICES ? suggested : chosen;
}

function usualRange(column) {
  if (!column.usual || column.kind === "yes or no") return "";
  const [low, high] = column.usual.map((end) => cellText(end, column));
  return low === high ? `Usually ${low}` : `Usually ${low} to ${high}`;
}

export class Field {
  constructor(column, changed) {
    const id = `field-${++made}`;
    const [control, set] = controlFor(column)(column, { id, "aria-describedby": `${id}-hint` }, changed);
    this.column = column;
    this.set = set;
    this.hint = html("small", { id: `${id}-hint` });
    const wide = column.kind === "text" || ["place", "ignore"].includes(column.role);
    const label = html("label", { for: id, title: column.name }, column.label);
    this.element = html("div", { class: wide ? "field wide" : "field" }, label, control, this.hint);
    this.mark();
  }

  /** With no words, the hint is the usual range again. */
  mark(state = "", words = "") {
    this.hint.textContent = words || this.column.hint || usualRange(this.column);
    for (const name of ["wrong", "unusual"]) this.element.classList.toggle(name, name === state);
    this.element.querySelector("input, select, textarea").ariaInvalid = String(state === "wrong");
    if (state === "wrong") this.element.closest("details")?.setAttribute("open", "");
  }
}
