// A valuation's flags, in plain words. One that is not known here keeps its own.

import { html } from "./dom.js";
import { cellText, sentence, some } from "./format.js";

const NAMED_GAPS = 5;
const NOTES = new Map([
  ["there is no photo", "There is no photo, so the range is wider."],
  ["was trained on", "The model learned from this home’s own sale, so this is not an independent value."],
  ["the model has seen later sales", "The model knows of sales after this date."],
]);
const CAUTIONS = new Map([
  ["too little is known of this home", "Too little is known of this home. Fill in a few more details, the first ones above all."],
  ["its coordinates lie far outside the model's region", "This place is far outside the area that the model knows."],
  ["cells are shifted into the wrong columns", "Several details are far from anything known. Check that each is in its own field."],
  ["far from every training sale", "No known sale is near this place."],
  ["the date is far past the training data", "This date is long after the last known sale, and the market may have moved."],
  ["the date is far before the training data", "This date is long before the first known sale."],
]);
const OF_A_COLUMN = new Map([
  ["is outside the training range", (column) => `${column.label} is beyond the known sales${limits(column)}.`],
  ["is new to the model", (column) => `${column.label} has a value that no known sale had.`],
  ["contradicts the coordinates", (column) => `${column.label} does not match the place on the map.`],
]);

function limits(column) {
  return column.limits ? `, which run from ${column.limits.map((end) => cellText(end, column)).join(" to ")}` : "";
}

/** Each has its words, whether it calls for caution, and the column that it is about, if any. */
export function explainFlags(flags, model) {
  const about = (flag, ending) => model.columns.find(({ name }) => flag === `${name} ${ending}`);
  const gaps = flags.map((flag) => about(flag, "is empty")).filter(Boolean);
  const told = flags.filter((flag) => !about(flag, "is empty")).map((flag) => {
    for (const [ending, words] of OF_A_COLUMN) {
      const column = about(flag, ending);
      if (column) return { words: words(column), caution: true, column };
    }
    return { words: NOTES.get(flag) ?? CAUTIONS.get(flag) ?? `${sentence(flag)}.`, caution: !NOTES.has(flag) };
  });
  if (gaps.length) {
    const labels = model.columns.filter((column) => gaps.includes(column)).map(({ label }) => label);
    told.push({ words: `Not given, so the range is wider: ${some(labels, NAMED_GAPS)}.`, caution: false });
  }
  return told.sort((one, other) => other.caution - one.caution);
}

export function flagList(told) {
  const item = ({ words, caution }) => html("li", { class: caution && "caution" }, words);
  return told.length > 0 && html("ul", { class: "flags" }, told.map(item));
}
