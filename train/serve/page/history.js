// The home's value over time, and its own earlier sales.

import { byId, html, show, svg } from "./dom.js";
import { day, month, roundSize } from "./format.js";

const HEIGHT = 220;
const EDGES = { top: 10, right: 10, bottom: 26, left: 56 };
const PIXELS_A_DATE = 130;
const RULES = 3;

function chart(values, sales, width, money, read) {
  const [first, last] = [values[0], values.at(-1)].map(({ date }) => Date.parse(date));
  const amounts = [...values.flatMap(({ low, high }) => [low, high]), ...sales.map(({ price }) => price)];
  const step = roundSize((Math.max(...amounts) - Math.min(...amounts)) / RULES || 1);
  const least = Math.floor(Math.min(...amounts) / step);
  const most = Math.floor(Math.max(...amounts) / step) + 1;
  const across = width - EDGES.left - EDGES.right;
  const x = (date) => EDGES.left + (across * (Date.parse(date) - first)) / (last - first);
  const y = (amount) => EDGES.top + ((HEIGHT - EDGES.top - EDGES.bottom) * (most - amount / step)) / (most - least);
  const points = (key) => values.map((each) => `${x(each.date)},${y(each[key])}`);

  const rules = Array.from({ length: most - least + 1 }, (_, at) => (least + at) * step).map((amount) => [
    svg("line", { class: "rule", x1: EDGES.left, x2: width - EDGES.right, y1: y(amount), y2: y(amount) }),
    svg("text", { x: EDGES.left - 8, y: y(amount) + 4, "text-anchor": "end" }, money.short(amount)),
  ]);
  const gaps = Math.max(1, Math.min(Math.floor(across / PIXELS_A_DATE), values.length - 1));
  const dates = Array.from({ length: gaps + 1 }, (_, at) => {
    const { date } = values[Math.round((at * (values.length - 1)) / gaps)];
    const anchor = { 0: "start", [gaps]: "end" }[at] ?? "middle";
    return svg("text", { x: x(date), y: HEIGHT - 4, "text-anchor": anchor }, month(date));
  });

  const cursor = svg("circle", { r: 6 });
  let current;
  function point(at) {
    current = Math.min(Math.max(at, 0), values.length - 1);
    cursor.setAttribute("cx", x(values[current].date));
    cursor.setAttribute("cy", y(values[current].value));
    read(values[current]);
  }
  point(values.length - 1);
  const attributes = {
    class: "chart",
    viewBox: `0 0 ${width} ${HEIGHT}`,
    height: HEIGHT,
    tabindex: 0,
    role: "img",
    "aria-label": "The value over time. Left and right arrows read it out.",
    pointermove: ({ offsetX }) => point(Math.round(((offsetX - EDGES.left) / across) * (values.length - 1))),
    keydown: ({ key }) => point(current + ({ ArrowLeft: -1, ArrowRight: 1 }[key] ?? 0)),
  };
  return svg(
    "svg",
    attributes,
    rules,
    dates,
    svg("polygon", { class: "band", points: [...points("high"), ...points("low").reverse()].join(" ") }),
    svg("polyline", { class: "line", points: points("value").join(" ") }),
    sales.map(({ date, price }) => svg("circle", { class: "sold", r: 6, cx: x(date), cy: y(price) })),
    cursor,
  );
}

function salesTable(sales, { rounding, as_of: date }, money) {
  const names = ["Sold", "Price", date && `At the market of ${month(date)}`].filter(Boolean);
  const texts = (sale) => [day(sale.date) || "Date unknown", money.exact(sale.price), money.text(sale.price_as_of, rounding)];
  const row = (sale) => texts(sale).slice(0, names.length).map((text) => html("td", {}, text));
  return html(
    "table",
    {},
    html("thead", {}, html("tr", {}, names.map((name) => html("th", { scope: "col" }, name)))),
    html("tbody", {}, sales.map((sale) => html("tr", {}, row(sale)))),
  );
}

export function showHistory(valuation, values, { money }) {
  const card = byId("history");
  const sales = valuation.earlier_sales;
  const charted = values.length > 1;
  card.hidden = !charted && !sales.length;
  const lead = html("p", { class: "quiet lead" }, "This home as it is now, in the market of each date, with its range.");
  show(card, html("h2", {}, charted ? "Value over time" : "This home’s own sales"), charted && lead);
  if (charted) {
    const reading = html("p", { class: "quiet reading", "aria-live": "polite" });
    const read = ({ date, value, low, high }) => {
      const [middle, from, to] = [value, low, high].map((amount) => money.text(amount, valuation.rounding));
      show(reading, `${day(date)}: `, html("b", {}, middle), `, from ${from} to ${to}`);
    };
    const dated = sales.filter(({ date }) => date >= values[0].date);
    card.append(chart(values, dated, lead.clientWidth || card.parentNode.clientWidth || HEIGHT, money, read), reading);
  }
  if (charted && sales.length) card.append(html("h3", {}, "This home’s own sales"));
  if (sales.length) card.append(salesTable(sales, valuation, money));
}
