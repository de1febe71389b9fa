// What each photo showed, and the phrases that moved the value.

import { byId, html, show } from "./dom.js";
import { direction, rounded, sentence } from "./format.js";

export function showMedia({ photos, phrases, rounding }, uris, { money }) {
  const effect = (amount) => html("b", { class: direction(amount) }, money.signed(amount, rounding));
  const tile = ({ photo, room, condition, counted, objection, effect: amount }) =>
    html(
      "li",
      { class: !counted && "uncounted" },
      html("img", { src: uris[photo], alt: "" }),
      html("span", {}, sentence(room || "photo"), " ", counted && effect(amount)),
      html("span", { class: "quiet" }, counted ? condition != null && `Condition ${condition} of 100` : `Not counted: it ${objection}`),
    );
  const line = ({ phrase, effect: amount }) => html("li", {}, `“${phrase}” `, effect(amount));
  const told = (phrases ?? []).filter((each) => rounded(each.effect, rounding));
  const tiles = (photos ?? []).map(tile);
  show(
    byId("media"),
    html("h2", {}, "What the listing showed"),
    tiles.length > 0 && html("ul", { class: "seen" }, tiles),
    told.length > 0 && html("ul", { class: "phrases" }, told.map(line)),
  ).hidden = !tiles.length && !told.length;
}
