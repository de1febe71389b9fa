// Figures and dates, as the reader's browser writes them.

const GROUPED_FROM = 10_000; // so that a year has no comma

export const sentence = (words) => words.charAt(0).toUpperCase() + words.slice(1);
export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => share.toLocaleString(undefined, { style: "percent" });
export const isEmpty = (cell) => cell == null || cell === "";
export const rounded = (amount, step) => Math.round(amount / step) * step;

export function direction(amount) {
  return { 1: "up", "-1": "down" }[Math.sign(amount)] ?? "";
}

/** "a, b and c", or "a, b and 7 more". */
export function some(names, most) {
  const shown = names.length > most + 1 ? [...names.slice(0, most), `${names.length - most} more`] : names;
  return new Intl.ListFormat("en-GB").format(shown);
}

export function day(iso, parts = { day: "numeric", month: "short", year: "numeric" }) {
  const date = new Date(iso);
  return Number.isNaN(date.getTime()) ? (iso ?? "") : date.toLocaleDateString(undefined, { ...parts, timeZone: "UTC" });
}

export const month = (iso) => day(iso, { month: "short", year: "numeric" });

export function distance(kilometres) {
  if (kilometres < 1) return `${rounded(kilometres * 1000, 10)} m`;
  return `${kilometres.toLocaleString(undefined, { maximumFractionDigits: 1 })} km`;
}

/** A cell of one of the model's columns. */
export function cellText(cell, column) {
  if (isEmpty(cell)) return "–";
  if (column?.kind === "yes or no") return Number(cell) ? "Yes" : "No";
  if (typeof cell !== "number") return String(cell);
  const useGrouping = Math.abs(cell) >= GROUPED_FROM;
  const digits = Math.abs(cell) < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 2 };
  return cell.toLocaleString(undefined, { useGrouping, ...digits });
}

/** Writes amounts in a model's currency. */
export class Money {
  constructor({ currency }) {
    this.prefix = /[a-z]$/i.test(currency) ? `${currency}\u00a0` : currency;
  }

  text(amount, step, plus = "") {
    if (amount == null) return "–";
    const needed = Math.max(0, -Math.floor(Math.log10(step)));
    const decimals = this.prefix && needed === 1 ? 2 : needed;
    return this.#write(rounded(amount, step), { minimumFractionDigits: decimals, maximumFractionDigits: decimals }, plus);
  }

  signed(amount, step) {
    return this.text(amount, step, "+");
  }

  /** A price as it was paid. */
  exact(amount) {
    return this.#write(amount, { maximumFractionDigits: Math.abs(amount) < 1000 ? 3 : 0 });
  }

  /** For an axis. */
  short(amount) {
    return this.#write(amount, { notation: "compact", maximumSignificantDigits: 3 });
  }

  #write(amount, options, plus = "") {
    const sign = { up: plus, down: "−" }[direction(amount)] ?? "";
    return sign + this.prefix + Math.abs(amount).toLocaleString(undefined, options);
  }
}

/** The largest of 1, 2 and 5 times a power of ten that is no more than this. */
export function roundSize(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return power * ([5, 2].find((times) => times * power <= size) ?? 1);
}
