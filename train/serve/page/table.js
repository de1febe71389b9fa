// Many homes at once: a table goes in, and its values come back as a file.

import { post } from "./api.js";
import { byId, dataUri, download, html, show } from "./dom.js";
import { explainFlags } from "./flags.js";
import { count, Money, some } from "./format.js";

const NAMED_COLUMNS = 4;

function preview(valuations, model) {
  const money = new Money(model);
  const row = ({ id, parcel, value, low, high, grade, rounding, flags }, at) =>
    html(
      "tr",
      {},
      html("td", {}, id ?? parcel ?? at + 1),
      [value, low, high].map((amount) => html("td", {}, money.text(amount, rounding))),
      html("td", {}, grade ?? "–"),
      html("td", { class: "words quiet" }, explainFlags(flags, model).map(({ words }) => words).join(" ")),
    );
  const names = ["Home", "Value", "Low", "High", "Grade", "Note"];
  const headings = names.map((name) => html("th", { scope: "col", class: name === "Note" && "words" }, name));
  const table = html("table", {}, html("thead", {}, html("tr", {}, headings)), html("tbody", {}, valuations.map(row)));
  return html("div", { class: "scrolls", tabindex: 0, role: "group", "aria-label": "The first values" }, table);
}

export class ManyHomes {
  constructor() {
    const input = byId("table-file");
    byId("table").addEventListener("change", () => {
      this.value(input.files[0] ?? this.file);
      input.value = "";
    });
  }

  use(model) {
    this.model = model;
    const names = some(model.columns.map(({ name }) => name), NAMED_COLUMNS);
    const photos = model.uses_photos ? " These homes are valued without photos." : "";
    byId("table-needs").textContent = `It needs the columns that the model learned from: ${names}.${photos} Nothing is kept.`;
    byId("table-date").hidden = !model.first_sale;
  }

  async value(file) {
    if (!file) return;
    this.file = file;
    const turn = (this.turn = Symbol());
    show(byId("table-result"), html("p", { class: "quiet" }, `Valuing ${file.name}…`)).hidden = false;
    const content = await this.#valued(file).catch(({ message }) => html("p", { class: "notice" }, message));
    if (turn === this.turn) show(byId("table-result"), content);
  }

  async #valued(file) {
    const settings = Object.fromEntries([...new FormData(byId("table"))].filter(([, setting]) => setting));
    const content = (await dataUri(file)).split(",")[1] ?? "";
    const { rows, valued, notes, csv, first } = await post("v1/table", { name: file.name, content, ...settings });
    const save = () => download(`${file.name.replace(/\.\w+$/, "")}-values.csv`, "text/csv", csv);
    const title = valued === rows ? count(rows, "home") : `${valued.toLocaleString()} of ${count(rows, "home")}`;
    const button = html("button", { class: "primary", type: "button", click: save }, "Download the values");
    return [
      html("div", { class: "heading" }, html("h2", {}, `${title} valued`), button),
      preview(first, this.model),
      rows > first.length && html("p", { class: "quiet" }, `These are the first ${first.length} rows of ${file.name}.`),
      html("ul", { class: "quiet" }, notes.map((note) => html("li", {}, note))),
    ];
  }
}
