// One home: values it whenever the form changes, and shows the answer.

import { get, post, whenSettled } from "./api.js";
import { saleName, showComparables } from "./comparables.js";
import { byId } from "./dom.js";
import { explainFlags } from "./flags.js";
import { Form } from "./form.js";
import { cellText, day, Money, sentence } from "./format.js";
import { showHistory } from "./history.js";
import { SalesMap } from "./map.js";
import { showMedia } from "./media.js";
import { Photos } from "./photos.js";
import { showReasons } from "./reasons.js";
import { offerSearch } from "./search.js";
import { openSheet } from "./sheet.js";
import { showNoValue, showValue, showWelcome } from "./value.js";

const PAUSE = 160;
const COMPS = 5;
const DETAILS_IN_SEARCH = 3;
const DETAIL_CARDS = ["reasons", "media", "comparables", "history"];

export class OneHome {
  /** `checkModel` gives whether the service has moved on to another. `failed` is told what the user cannot mend here. */
  constructor({ checkModel, failed }) {
    this.checkModel = checkModel;
    this.failed = failed;
    this.photos = new Photos((words) => this.#edited(Symbol(), () => words));
    this.revalue = whenSettled(PAUSE, (isLatest) => this.#value(isLatest));
    this.followPlace = whenSettled(PAUSE, (isLatest) => this.#takeArea(isLatest).catch(failed));
    offerSearch({ describe: (sale) => this.#describe(sale), picked: (sale) => this.#startFromSale(sale), failed });
    byId("typical").onclick = () => this.#startTypical();
    byId("clear").onclick = () => this.#start({}, "");
    this.#redrawOnNewWidth();
  }

  /** What has been filled in is kept, as far as this model has those columns. */
  use(model, sales) {
    const before = this.form;
    this.model = model;
    this.sale = null; // another model numbers its sales otherwise
    this.money = new Money(model);
    this.form = new Form(model, (column) => this.#cellEdited(column));
    this.form.fill(before?.columns ?? {});
    this.form.setDate((model.first_sale && before?.asOf) || null);
    byId("photos-section").hidden = !model.uses_photos;
    for (const id of ["place-map", "comps-map"]) byId(id).hidden = !sales;
    this.placeMap = sales && new SalesMap(byId("place-map"), sales, model.place.degrees, (place) => this.#placed(place));
    this.compsMap = sales && new SalesMap(byId("comps-map"), sales, model.place.degrees);
    this.#edited(Symbol(), () => "A newer model");
  }

  #redrawOnNewWidth() {
    let width = 0;
    const redraw = whenSettled(PAUSE, () => this.drawHistory?.());
    new ResizeObserver(([{ contentRect }]) => {
      if (contentRect.width !== width) redraw();
      width = contentRect.width;
    }).observe(byId("result"));
  }

  #describe(sale) {
    const columns = this.model.columns.filter(({ kind }) => ["number", "category"].includes(kind));
    const facts = columns.slice(0, DETAILS_IN_SEARCH).map((each) => `${each.label} ${cellText(sale.columns[each.name], each)}`);
    const details = [day(sale.date), ...facts].filter(Boolean).join(" · ");
    return { title: saleName(sale), price: this.money.exact(sale.price), details };
  }

  #start(columns, origin, sale = null) {
    this.sale = sale;
    this.form.fill(columns);
    this.photos.clear();
    byId("origin").textContent = origin;
    this.shown = null;
    this.#edited(null);
  }

  #startFromSale(sale) {
    this.#start(sale.columns, `Sold for ${this.money.exact(sale.price)}${sale.date && `, ${day(sale.date)}`}`, sale.sale);
  }

  #startTypical() {
    const facts = this.model.columns.filter(({ area }) => !(area && this.model.place));
    this.#start(Object.fromEntries(facts.map(({ name, typical }) => [name, typical])), "");
  }

  #tryOne() {
    get("v1/sales", { most: 1 }).then(({ sales }) => this.#startFromSale(sales[0]), this.failed);
  }

  #cellEdited(column) {
    const was = this.shown?.cells.get(column.name);
    const now = () => cellText(this.form.cells.get(column.name), column);
    const brief = ["number", "category", "yes or no"].includes(column.kind) && was != null && was !== "";
    this.#edited(column, () => (brief ? `${column.label} ${cellText(was, column)} → ${now()}` : `${column.label} changed`));
  }

  #placed(place) {
    this.form.place = place;
    this.placeMap.mark(place);
    this.followPlace();
  }

  /** A postcode must go with the place, and the nearest sale knows it. */
  async #takeArea(isLatest) {
    const areas = this.model.columns.filter(({ area }) => area);
    if (!this.form.place) return;
    const [latitude, longitude] = this.form.place;
    const { sales } = await get("v1/sales/nearest", { latitude, longitude, most: 1 });
    if (!isLatest()) return;
    for (const { name } of areas) this.form.set(name, sales[0]?.columns[name]);
    this.#edited("place", () => "Moved on the map");
  }

  /** Keystrokes in one field are one edit, whose change is counted from the value before the first. */
  #edited(what, words) {
    if (what !== this.edit?.what || !this.edit?.from) this.edit = { what, words, from: this.shown?.valuation };
    this.placeMap?.mark(this.form.place);
    byId("result").ariaBusy = "true";
    this.revalue();
  }

  async #value(isLatest) {
    const home = { columns: this.form.columns, photos: this.model.uses_photos ? this.photos.uris : [], sale: this.sale };
    const request = { home, as_of: this.form.asOf };
    try {
      if (Object.keys(home.columns).length || home.photos.length) await this.#ask(request, isLatest);
      else this.#showNothing(() => showWelcome(this.model, () => this.#tryOne()));
      this.failed(null);
    } catch (error) {
      if (isLatest() && !(await this.checkModel())) this.#showRefusal(error);
    } finally {
      byId("result").ariaBusy = String(!isLatest());
    }
  }

  async #ask(request, isLatest) {
    const answer = await post("v1/valuations", { homes: [request.home], as_of: request.as_of, comps: COMPS, explain: true });
    if (!isLatest() || (answer.model !== this.model.id && (await this.checkModel()))) return;
    const [valuation] = answer.valuations;
    const flags = explainFlags(valuation.flags, this.model);
    if (valuation.value === null) {
      this.#showNothing(() => showNoValue(flags.map(({ words }) => words).join(" ")));
      return;
    }
    const { model, money, edit } = this;
    const context = { model, money, flags, cells: new Map(this.form.cells) };
    const name = ["valuation", valuation.parcel ?? valuation.id].filter(Boolean).join("-");
    const print = async () => (await this.checkModel()) || openSheet(request, name).catch(this.failed);
    this.shown = { valuation, cells: context.cells };
    this.form.clearMarks();
    for (const { column } of flags) this.form.fields.get(column?.name)?.mark("unusual");
    byId("result").classList.remove("stale");
    showValue(valuation, { ...context, print, change: edit.from && { from: edit.from, words: edit.words() } });
    showReasons(valuation, answer.typical, context);
    showMedia(valuation, request.home.photos, context);
    showComparables(valuation, context);
    this.compsMap?.mark(this.form.place, valuation.comps);

    const { values } = model.first_sale ? await post("v1/history", request) : { values: [] };
    if (!isLatest()) return;
    const points = values.map((point) => (point.date === valuation.as_of ? { ...point, ...valuation } : point));
    this.drawHistory = () => showHistory(valuation, points, context);
    this.drawHistory();
  }

  #showNothing(tell) {
    this.drawHistory = null;
    this.form.clearMarks();
    for (const id of DETAIL_CARDS) byId(id).hidden = true;
    tell();
  }

  /** The old value goes, as it is no longer that of the home in the form. */
  #showRefusal({ message, status, column }) {
    const field = this.form.fields.get(column);
    const photo = message.match(/^homes\.0\.photos\.(\d+): (.*)/s);
    let words = message;
    this.form.clearMarks();
    if (field) {
      const fault = message.replace(`homes.0.columns: "${column}" `, "");
      words = `${field.column.label} ${fault}`;
      field.mark("wrong", sentence(fault.split(", ")[0]));
    } else if (photo) {
      words = `The photo ${this.photos.markWrong(photo[1])} cannot be used: ${photo[2]}`;
    } else if (status !== 422) {
      this.failed({ message });
    }
    byId("result").classList.add("stale");
    showNoValue(words);
  }
}
