// The form, made from the model's description, and the cells that it holds.

import { byId, show } from "./dom.js";
import { Field } from "./fields.js";
import { isEmpty } from "./format.js";

const MAIN_FIELDS = 8;
const FEW_MORE = 4;
const FILTERED_FROM = 16;
const DATE_ROLES = ["date", "year", "month", "quarter"];
const PLACE_DIGITS = 5;

function sections(model) {
  const columns = model.columns.filter(({ role }) => !DATE_ROLES.includes(role));
  const coordinates = columns.filter(({ role }) => ["latitude", "longitude", "place"].includes(role));
  const areas = columns.filter(({ area }) => area);
  const texts = columns.filter(({ kind }) => kind === "text");
  const record = columns.filter(({ kind, role }) => kind === "name" && role !== "place");
  const facts = columns.filter((column) => ![...coordinates, ...areas, ...texts, ...record].includes(column));
  const first = facts.length <= MAIN_FIELDS + FEW_MORE ? facts.length : MAIN_FIELDS;
  return { main: [...facts.slice(0, first), ...texts], place: [...coordinates, ...areas], more: facts.slice(first), record };
}

export class Form {
  /** `changed` is told the column that the user edited. */
  constructor(model, changed) {
    this.model = model;
    this.cells = new Map();
    this.fields = new Map();
    this.asOf = null;
    const field = (column) => {
      const made = new Field(column, (cell) => {
        this.cells.set(column.name, cell);
        changed(column);
      });
      this.fields.set(column.name, made);
      return made.element;
    };
    const date = { label: "Value as of", role: "as_of", hint: "Blank for the latest sale" };
    this.dateField = new Field(date, (cell) => {
      this.asOf = cell || null;
      changed(date);
    });
    const grouped = sections(model);
    for (const [name, columns] of Object.entries(grouped)) {
      const elements = columns.map(field);
      if (name === "record" && model.first_sale) elements.unshift(this.dateField.element);
      show(byId(`${name}-fields`), elements);
      byId(`${name}-section`).hidden = !elements.length;
    }
    this.#offerFilter(grouped.more);
  }

  /** As a request takes them. */
  get columns() {
    return Object.fromEntries([...this.cells].filter(([, cell]) => !isEmpty(cell)));
  }

  /** Replaces every cell. */
  fill(columns) {
    const given = new Map(Object.entries(columns));
    for (const name of this.fields.keys()) this.set(name, given.get(name));
  }

  set(name, cell) {
    this.cells.set(name, cell);
    this.fields.get(name).set(cell);
  }

  setDate(iso) {
    this.asOf = iso;
    this.dateField.set(iso);
  }

  /** [latitude, longitude], or null. */
  get place() {
    const { columns = [], longitude_first: reversed } = this.model.place ?? {};
    const written = columns.map((name) => String(this.cells.get(name) ?? ""));
    const pair = columns.length === 2 ? written.map((text) => text.replace(",", ".")).join(" ") : written.join();
    const numbers = (pair.match(/-?\d+(?:\.\d+)?/g) ?? []).map(Number);
    if (numbers.length !== 2) return null;
    return reversed ? numbers.reverse() : numbers;
  }

  set place(place) {
    const { columns, degrees, longitude_first: reversed } = this.model.place;
    const texts = place.map((coordinate) => coordinate.toFixed(degrees ? PLACE_DIGITS : 0));
    if (columns.length === 2) columns.forEach((name, at) => this.set(name, Number(texts[at])));
    else this.set(columns[0], (reversed ? texts.reverse() : texts).join(", "));
  }

  clearMarks() {
    for (const field of [...this.fields.values(), this.dateField]) field.mark();
  }

  #offerFilter(columns) {
    const filter = byId("more-filter");
    byId("more-count").textContent = columns.length;
    filter.hidden = columns.length < FILTERED_FROM;
    filter.value = "";
    filter.oninput = () => {
      const wanted = filter.value.trim().toLowerCase();
      for (const { name, label } of columns) {
        this.fields.get(name).element.hidden = !`${name} ${label}`.toLowerCase().includes(wanted);
      }
    };
  }
}
