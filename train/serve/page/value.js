// The first card: the value, how it has just changed, its range, its grade and its flags.

import { byId, html, show } from "./dom.js";
import { flagList } from "./flags.js";
import { count, day, direction, percent, rounded } from "./format.js";

const CONFIDENCE = { A: "High confidence", B: "Good confidence", C: "Fair confidence", D: "Low confidence" };

function announce(words, ...glance) {
  byId("spoken").textContent = words;
  show(byId("glance"), glance).hidden = !glance.length;
}

function message(title, words, ...more) {
  return html("div", { class: "welcome" }, html("h2", {}, title), html("p", {}, words), more);
}

export function showWelcome(model, tryOne) {
  const words = `Describe it, or start from one of ${count(model.sales, "known sale")}. The value follows as you type.`;
  const button = html("button", { class: "primary", type: "button", click: tryOne }, "Try a recent sale");
  show(byId("value"), message("What is this home worth?", words, button));
  announce("");
}

export function showNoValue(words) {
  show(byId("value"), message("No value yet", words));
  announce(`No value yet. ${words}`, "No value yet");
}

function range({ value, low, high, rounding }, model, money) {
  const at = `${(100 * (value - low)) / (high - low || 1)}%`;
  const ends = [low, high].map((end) => html("b", {}, money.text(end, rounding)));
  const meaning = html("span", { class: "quiet" }, `${percent(model.coverage)} likely range`);
  const track = html("div", { class: "track", style: { "--at": at } });
  return html("div", { class: "range" }, track, html("p", { class: "ends" }, ends[0], meaning, ends[1]));
}

function grade({ grade: letter }) {
  const words = html("p", {}, html("b", {}, CONFIDENCE[letter]), html("span", { class: "quiet" }, "Graded A to D"));
  return html("div", { class: "grade" }, html("span", { class: "letter", "data-grade": letter }, letter), words);
}

/** `change` has the valuation before the user's latest edit, and that edit in words. */
export function showValue(valuation, { model, money, flags, change, print }) {
  const { value, rounding, as_of: date } = valuation;
  const text = money.text(value, rounding);
  const moved = change ? rounded(value, rounding) - rounded(change.from.value, change.from.rounding) : 0;
  const movedText = moved ? money.signed(moved, Math.min(rounding, change.from.rounding)) : "No change";
  const title = html("h2", { class: "eyebrow" }, `Estimated ${model.period ? "rent" : "value"}`, date && ` as of ${day(date)}`);
  const printing = document.activeElement?.id === "print";
  show(
    byId("value"),
    title,
    html(
      "p",
      { class: "figure" },
      html("strong", { id: "figure" }, text, model.period && html("small", {}, ` a ${model.period}`)),
      change && html("span", { class: `change ${direction(moved)}` }, html("b", {}, movedText), ` · ${change.words}`),
    ),
    html("div", { class: "certainty" }, range(valuation, model, money), grade(valuation)),
    flagList(flags),
    html("button", { id: "print", type: "button", click: print }, "Print the sheet"),
  );
  if (printing) byId("print").focus();
  const shift = change ? movedText : "";
  announce(`${text}. ${shift}`, html("strong", {}, text), moved !== 0 && html("span", {}, shift));
}
