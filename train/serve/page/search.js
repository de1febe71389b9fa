// Finds a training sale to start from.

import { get, whenSettled } from "./api.js";
import { byId, html, show } from "./dom.js";

const PAUSE = 120;

/** `describe` gives a sale's title, price and details. */
export function offerSearch({ describe, picked, failed }) {
  const input = byId("search");
  const list = byId("found");
  let sales = [];
  let active = -1;

  function setOpen(open) {
    list.hidden = !open;
    input.ariaExpanded = String(open);
    highlight(open && input.value && sales.length ? 0 : -1);
  }

  function highlight(at) {
    active = at;
    const options = [...list.querySelectorAll("[role=option]")];
    options.forEach((option, each) => (option.ariaSelected = String(each === at)));
    options[at]?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", options[at]?.id ?? "");
  }

  function pick(sale) {
    input.value = "";
    setOpen(false);
    picked(sale);
  }

  function option(sale, at) {
    const { title, price, details } = describe(sale);
    const attributes = { id: `found-${at}`, role: "option", click: () => pick(sale) };
    return html("li", attributes, html("b", {}, title), html("span", {}, price), html("small", {}, details));
  }

  const search = whenSettled(PAUSE, async (isLatest) => {
    const found = await get("v1/sales", { q: input.value }).catch(failed);
    if (!found || !isLatest() || document.activeElement !== input) return;
    sales = found.sales;
    show(list, sales.map(option), !sales.length && html("li", { class: "quiet" }, "No known sale matches."));
    setOpen(true);
  });

  input.addEventListener("input", () => {
    highlight(-1); // so that Enter cannot take a match for what was typed before
    search();
  });
  input.addEventListener("click", search);
  input.addEventListener("blur", () => setOpen(false));
  list.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus, and so the list
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && list.hidden) search();
    else if (step) highlight(Math.min(Math.max(active + step, 0), sales.length - 1));
    else if (event.key === "Enter" && active >= 0) pick(sales[active]);
    else if (event.key === "Escape") setOpen(false);
    else return;
    event.preventDefault();
  });
}
