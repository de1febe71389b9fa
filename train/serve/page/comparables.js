// The appraiser's grid: the home beside each comparable, with an adjustment for each difference.

import { byId, html, show } from "./dom.js";
import { cellText, day, direction, distance, rounded } from "./format.js";

const MOST_FACTS = 3;
const BLANK = "\u00a0";

export const saleName = ({ address, parcel, id }) => address || parcel || `No. ${id}`;

function heading(marker, name) {
  return html("th", { scope: "col" }, marker, html("small", { title: name }, name));
}

/** A line of the grid as its facts, each with a label, the home's text and each comparable's. */
function factsOf({ as_of: date, comps }, at, model) {
  const { name, label, columns, home } = comps[0].adjustments[at];
  const facts = columns.slice(0, MOST_FACTS).map((each, position) => {
    const column = model.columns.find((known) => known.name === each);
    const theirs = comps.map(({ adjustments }) => cellText(adjustments[at].comp[position], column));
    return { label: column?.label ?? each, own: cellText(home[position], column), theirs };
  });
  if (name === "market" && date) return [{ label: "Date", own: day(date), theirs: comps.map((comp) => day(comp.date)) }];
  if (name === "location" && comps.some(({ distance_km: km }) => km != null)) {
    facts.unshift({ label, own: BLANK, theirs: comps.map(({ distance_km: km }) => (km == null ? "–" : `${distance(km)} away`)) });
  }
  return facts.length ? facts : [{ label, own: BLANK, theirs: [] }];
}

export function showComparables(valuation, { model, money }) {
  const { comps, value, rounding } = valuation;
  byId("comparables").hidden = !comps.length;
  if (!comps.length) return;
  const step = rounding / 10; // as on the sheet
  const lines = comps[0].adjustments.map((_, at) => ({
    facts: factsOf(valuation, at, model),
    amounts: comps.map(({ adjustments }) => rounded(adjustments[at].amount ?? 0, step)),
  }));
  const same = ({ own, theirs }) => theirs.every((text) => text === own);
  const differing = lines.filter(({ facts, amounts }) => amounts.some(Boolean) || !facts.every(same));
  const alike = lines.filter((line) => !differing.includes(line)).flatMap(({ facts }) => facts.filter(({ theirs }) => theirs.length));

  const stacked = (texts) => texts.map((text) => text && html("span", { title: text }, text));
  const row = (label, own, others) => html("tr", {}, html("th", { scope: "row" }, label), html("td", {}, own), others);
  const plain = (text) => comps.map((comp, at) => html("td", {}, text(comp, at)));

  function line({ facts, amounts }) {
    const cells = amounts.map((amount, at) => {
      const adjustment = amount !== 0 && html("span", { class: `amount ${direction(amount)}` }, money.signed(amount, step));
      return html("td", { class: !amount && "same" }, stacked(facts.map(({ theirs }) => theirs[at])), adjustment);
    });
    return row(stacked(facts.map(({ label }) => label)), stacked(facts.map(({ own }) => own)), cells);
  }

  const headings = comps.map((comp) => heading(html("span", { class: "marker" }, comp.rank), saleName(comp)));
  const subject = heading(html("span", { class: "marker subject" }), "This home");
  const adjusted = plain(({ price }, at) => money.text(lines.reduce((sum, { amounts }) => sum + amounts[at], price), step));
  const table = html(
    "table",
    { class: "grid" },
    html("thead", {}, html("tr", {}, html("td"), subject, headings)),
    html("tbody", {}, row("Price", "", plain(({ price }) => money.exact(price))), differing.map(line)),
    html("tfoot", {}, row("Adjusted price", money.text(value, rounding), adjusted)),
  );
  show(byId("grid"), table);
  show(byId("alike"), `The same for all · ${alike.map(({ label, own }) => `${label}: ${own}`).join(" · ")}`).hidden = !alike.length;
}
