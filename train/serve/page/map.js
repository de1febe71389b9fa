// A map drawn from the training sales alone. Places are [latitude, longitude], or [north, east] in metres.

import { html, show } from "./dom.js";
import { distance, roundSize } from "./format.js";

const KM_A_DEGREE = 111.2;
const SHADES = 8;
const STRAY_SHARE = 0.005;
const MARGINS = [64, 38];
const MARKER_PIXELS = 18;
const TOWN_GAPS = [22, 42];
const LEAST_SPAN_KM = 0.4;
const LEAST_PIXELS_A_KM = 0.01;
const MOST_PIXELS_A_KM = 5000;
const DRAG_PIXELS = 4;
const KEY_PIXELS = 8;
const SCALE_PIXELS = 70;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** The ends of the values, without this share at each. */
function extent(values, share = 0) {
  const sorted = Float64Array.from(values).sort();
  const skipped = Math.floor(share * sorted.length);
  return [sorted[skipped], sorted[sorted.length - 1 - skipped]];
}

export class SalesMap {
  /** With `placed`, the user can set the home's place on it. */
  constructor(element, sales, degrees, placed = null) {
    this.element = element;
    this.placed = placed;
    this.markers = [];
    const [south, north] = extent(sales.latitudes);
    const narrowing = Math.cos(((south + north) / 2) * (Math.PI / 180));
    this.kmPer = degrees ? [KM_A_DEGREE, KM_A_DEGREE * narrowing] : [0.001, 0.001];
    this.points = sales.latitudes.map((latitude, at) => this.#point([latitude, sales.longitudes[at]]));
    this.shades = Array.from({ length: SHADES }, () => []);
    sales.percentiles.forEach((rank, at) => this.shades[Math.floor((rank * SHADES) / 101)].push(this.points[at]));
    this.towns = sales.towns.map(({ name, latitude, longitude }) => ({ name, point: this.#point([latitude, longitude]) }));
    this.#build();
    this.#frame(this.points, STRAY_SHARE);
    new ResizeObserver(() => this.#draw()).observe(this.canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#draw());
  }

  /** The view moves to take in any comparables, or a home that is out of sight. */
  mark(home, comps = []) {
    const marker = (place, kind, text) => ({ point: this.#point(place), element: html("span", { class: kind }, text) });
    this.home = home && marker(home, "marker subject");
    const placed = comps.filter(({ latitude }) => latitude != null);
    this.markers = placed.map(({ latitude, longitude, rank }) => marker([latitude, longitude], "marker", rank));
    if (this.home) this.markers.unshift(this.home);
    show(this.layer, this.markers.map(({ element }) => element));
    this.hint.hidden = !this.placed || Boolean(home);
    if (placed.length) this.#frame(this.markers.map(({ point }) => point));
    else if (this.home && this.zoom && !this.#inSight(this.#pixel(this.home.point))) this.#moveTo(this.home.point);
    this.#draw();
  }

  #build() {
    const keys = this.placed ? "Arrow keys move the home" : "Arrow keys move the map";
    this.canvas = html("canvas", {
      tabindex: 0,
      role: "application",
      "aria-label": `Map of known sales. ${keys}, and plus and minus zoom.`,
      keydown: (event) => this.#key(event),
      pointerdown: (event) => this.#drag(event),
      wheel: (event) => this.#wheel(event),
    });
    this.layer = html("div", { "aria-hidden": "true" });
    this.scale = html("span", { class: "note scale" });
    this.hint = html("span", { class: "note hint", hidden: !this.placed }, "Pick the home’s place");
    const button = (text, label, times) =>
      html("button", { type: "button", tabindex: -1, "aria-label": label, click: () => this.#zoomBy(times) }, text);
    const zoom = html("div", { class: "zoom" }, button("+", "Zoom in", 2), button("−", "Zoom out", 1 / 2));
    const legend = html("span", { class: "note legend" }, "Lower", html("i"), "higher prices");
    this.element.classList.toggle("settable", Boolean(this.placed));
    show(this.element, this.canvas, this.layer, zoom, this.hint, this.scale, legend);
  }

  // A point is [east, south] in kilometres, and a pixel is [right, down] from the corner.

  #point([latitude, longitude]) {
    return [longitude * this.kmPer[1], -latitude * this.kmPer[0]];
  }

  #pixel(point) {
    return point.map((km, axis) => (km - this.centre[axis]) * this.zoom + this.size[axis] / 2);
  }

  #pointAt(pixel) {
    return pixel.map((along, axis) => (along - this.size[axis] / 2) / this.zoom + this.centre[axis]);
  }

  #inSight(pixel) {
    return pixel.every((along, axis) => along >= 0 && along <= this.size[axis]);
  }

  /** The zoom follows from these spans and the map's size, until the user takes over. */
  #frame(points, share = 0) {
    const ends = [0, 1].map((axis) => extent(points.map((point) => point[axis]), share));
    this.centre = ends.map(([low, high]) => (low + high) / 2);
    this.spans = ends.map(([low, high]) => Math.max(high - low, LEAST_SPAN_KM));
  }

  #moveTo(centre) {
    this.centre = centre;
    this.spans = null;
    this.#draw();
  }

  #zoomBy(times, pixel = this.home ? this.#pixel(this.home.point) : null) {
    const still = pixel && this.#inSight(pixel) ? this.#pointAt(pixel) : this.centre;
    const before = this.zoom;
    this.zoom = clamp(before * times, LEAST_PIXELS_A_KM, MOST_PIXELS_A_KM);
    this.#moveTo(still.map((km, axis) => km + ((this.centre[axis] - km) * before) / this.zoom));
  }

  #place(pixel) {
    const [east, south] = this.#pointAt(pixel);
    this.placed([-south / this.kmPer[0], east / this.kmPer[1]]);
  }

  #key(event) {
    const arrow = ARROWS[event.key];
    const times = { "+": 2, "=": 2, "-": 1 / 2 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(arrow || times)) return;
    event.preventDefault();
    if (times) return this.#zoomBy(times);
    const from = this.#pixel(this.placed && this.home ? this.home.point : this.centre);
    const to = from.map((along, axis) => along + arrow[axis] * KEY_PIXELS * (this.placed ? 1 : 4));
    return this.placed ? this.#place(to) : this.#moveTo(this.#pointAt(to));
  }

  /** A plain wheel goes on scrolling the page. A pinch on a touchpad comes with the control key. */
  #wheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.#zoomBy(2 ** clamp(-event.deltaY / 100, -1, 1), [event.offsetX, event.offsetY]);
  }

  #drag(start) {
    if (!start.isPrimary || start.button) return;
    const { canvas, centre } = this;
    let dragged = false;
    canvas.setPointerCapture(start.pointerId);
    canvas.onpointermove = (event) => {
      const moved = [event.clientX - start.clientX, event.clientY - start.clientY];
      dragged ||= Math.hypot(...moved) > DRAG_PIXELS;
      if (dragged && event.isPrimary) this.#moveTo(centre.map((km, axis) => km - moved[axis] / this.zoom));
    };
    canvas.onpointerup = (event) => !dragged && this.placed && this.#place([event.offsetX, event.offsetY]);
    canvas.onlostpointercapture = () => (canvas.onpointermove = canvas.onpointerup = null);
  }

  #draw() {
    const { canvas } = this;
    if (!canvas.clientWidth) return;
    this.size = [canvas.clientWidth, canvas.clientHeight];
    const room = this.size.map((side, axis) => side - MARGINS[axis] * (this.markers.length > 1 ? 2 : 0.5));
    if (this.spans) this.zoom = Math.min(...this.spans.map((span, axis) => room[axis] / span));
    [canvas.width, canvas.height] = this.size.map((side) => side * devicePixelRatio);
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    this.#drawSales(context);
    this.#drawTowns(context);
    const taken = [];
    for (const { point, element } of this.markers) {
      const pixel = this.#pixel(point);
      // The flats of one building would hide each other.
      while (taken.some(([x, y]) => Math.hypot(x - pixel[0], y - pixel[1]) < MARKER_PIXELS)) pixel[0] += 1;
      taken.push(pixel);
      [element.style.left, element.style.top] = pixel.map((along) => `${along}px`);
    }
    const length = roundSize(SCALE_PIXELS / this.zoom);
    show(this.scale, html("i", { style: { width: `${length * this.zoom}px` } }), distance(length));
  }

  /** The largest first, and then each that has room. */
  #drawTowns(context) {
    const style = getComputedStyle(this.element);
    Object.assign(context, { globalAlpha: 1, textAlign: "center", lineJoin: "round", lineWidth: 3 });
    context.font = `500 11px ${style.fontFamily}`;
    context.fillStyle = style.color;
    context.strokeStyle = style.backgroundColor;
    const written = [];
    for (const { name, point } of this.towns) {
      const [x, y] = this.#pixel(point);
      const reach = context.measureText(name).width / 2;
      const clashes = (other) => Math.abs(other.x - x) < other.reach + reach + TOWN_GAPS[0] && Math.abs(other.y - y) < TOWN_GAPS[1];
      if (!this.#inSight([x - reach, y - MARGINS[1] / 2]) || !this.#inSight([x + reach, y + MARGINS[1]])) continue;
      if (written.some(clashes)) continue;
      written.push({ x, y, reach });
      context.strokeText(name, x, y);
      context.fillText(name, x, y);
    }
  }

  #drawSales(context) {
    const style = getComputedStyle(this.element);
    const [low, high] = ["--map-low", "--map-high"].map((name) => style.getPropertyValue(name));
    const shown = this.shades.map((points) => points.map((each) => this.#pixel(each)).filter((at) => this.#inSight(at)));
    const room = Math.sqrt((this.size[0] * this.size[1]) / Math.max(shown.flat().length, 1));
    const radius = clamp(room / 4, 0.7, 3.5);
    context.globalAlpha = this.placed ? 0.7 : 0.55;
    shown.forEach((pixels, shade) => {
      context.fillStyle = `color-mix(in oklab, ${low}, ${high} ${(100 * shade) / (SHADES - 1)}%)`;
      context.beginPath();
      for (const [x, y] of pixels) {
        context.moveTo(x + radius, y);
        context.arc(x, y, radius, 0, 2 * Math.PI);
      }
      context.fill();
    });
  }
}
