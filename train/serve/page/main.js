// Starts the page, and follows the service from one model to the next.

import { get } from "./api.js";
import { byId } from "./dom.js";
import { count, day, month, percent } from "./format.js";
import { OneHome } from "./home.js";
import { ManyHomes } from "./table.js";

const LOOK_EVERY = 15_000;

let model = null;

function failed(error) {
  byId("trouble").textContent = error?.message ?? "";
  byId("trouble").hidden = !error;
}

function introduce() {
  const period = model.first_sale ? `, ${month(model.first_sale)} to ${month(model.cutoff)}` : "";
  const miss = model.validation?.scores.mdape;
  const tested = miss == null ? "" : ` · typically within ${percent(miss)} on sales it had not seen`;
  byId("about").textContent = `Learned from ${count(model.sales, "sale")}${period}${tested}`;
  const trained = model.trained ? `, trained ${day(model.trained)}` : "";
  byId("footer").textContent = `A statistical estimate of ${model.target}, and not an appraisal. Model ${model.id}${trained}.`;
}

/** Gives whether there is a new one. */
async function checkModel() {
  try {
    const described = await get("v1/model");
    if (described.id === model?.id) return false;
    const sales = described.place && (await get("v1/sales/map"));
    model = described;
    introduce();
    one.use(model, sales);
    many.use(model);
    return true;
  } catch (error) {
    failed(error);
    return false;
  }
}

function showView() {
  const chosen = document.querySelector("[name=view]:checked").value;
  for (const view of ["one", "many"]) byId(view).hidden = !model || view !== chosen;
}

/** Anywhere on the page, so that a near miss never makes the browser open the file instead. */
function takeDroppedFiles() {
  const holdsFiles = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => {
    if (holdsFiles(event)) event.preventDefault();
    document.body.classList.toggle("dragging", holdsFiles(event));
  });
  addEventListener("dragleave", () => document.body.classList.remove("dragging"));
  addEventListener("drop", (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    document.body.classList.remove("dragging");
    const files = [...event.dataTransfer.files];
    const arePhotos = files.some(({ type, name }) => type.startsWith("image/") || /\.hei[cf]$/i.test(name));
    if (arePhotos && !model.uses_photos) return failed(new Error("This model does not use photos."));
    document.querySelector(`[name=view][value=${arePhotos ? "one" : "many"}]`).click();
    return arePhotos ? one.photos.add(files) : many.value(files[0]);
  });
}

/** On a phone the value is below the form, so a bar shows it until it comes into sight. */
function hideGlanceAtResult() {
  const watch = ([{ isIntersecting }]) => byId("glance").classList.toggle("away", isIntersecting);
  new IntersectionObserver(watch, { rootMargin: "0px 0px -120px 0px" }).observe(byId("result"));
}

const one = new OneHome({ checkModel, failed });
const many = new ManyHomes();
document.querySelector("nav").addEventListener("change", showView);
for (const id of ["home", "table"]) byId(id).addEventListener("submit", (event) => event.preventDefault());
takeDroppedFiles();
hideGlanceAtResult();
await checkModel();
setInterval(() => document.hidden || checkModel(), LOOK_EVERY);
showView();
