// The steps from a typical home's value to this one's.

import { byId, html, show } from "./dom.js";
import { cellText, direction, rounded } from "./format.js";

const SHOWN = 7;
const MOST_FACTS = 3;

export function showReasons({ value, reasons, rounding }, typical, { model, money, cells }) {
  const steps = reasons.slice(0, SHOWN).map((reason) => ({ ...reason, effect: rounded(reason.effect, rounding) }));
  const listed = steps.filter(({ effect }) => effect);
  // The rest takes up the rounding, so that the column adds up as it is shown.
  const rest = listed.reduce((left, { effect }) => left - effect, rounded(value, rounding) - rounded(typical, rounding));
  if (rounded(rest, rounding)) listed.push({ label: "Everything else", effect: rest });

  const sums = [0];
  for (const { effect } of listed) sums.push(sums.at(-1) + effect);
  const least = Math.min(...sums);
  const span = Math.max(...sums) - least || 1;
  const share = (amount) => `${(100 * amount) / span}%`;

  function step({ parts = [], label, effect }, at) {
    const columns = parts.map((part) => model.columns.find(({ name, kind }) => name === part && kind !== "text"));
    const stated = columns.length <= MOST_FACTS && columns.every(Boolean);
    const fact = stated && columns.map((column) => cellText(cells.get(column.name), column)).join(" · ");
    const bar = { "--from": share(Math.min(sums[at], sums[at + 1]) - least), "--size": share(Math.abs(effect)) };
    return html(
      "li",
      {},
      html("span", {}, label, "\u2002", fact && html("span", { class: "quiet" }, fact)),
      html("span", { class: `lane ${direction(effect)}` }, html("i", { style: bar })),
      html("span", { class: direction(effect) }, money.signed(effect, rounding)),
    );
  }

  const total = (words, amount) =>
    html("li", { class: "total" }, html("span", {}, words), html("span"), html("span", {}, money.text(amount, rounding)));
  const lines = [total("A typical home", typical), listed.map(step), total("This home", value)];
  show(
    byId("reasons"),
    html("h2", {}, "Why this value"),
    html("p", { class: "quiet lead" }, "What the model adds or takes away, compared with a typical home."),
    html("ul", { class: "reasons", style: { "--zero": share(-least) } }, lines),
  ).hidden = false;
}
