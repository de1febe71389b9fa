// Shows the sheet, to print or to keep.

import { postForText } from "./api.js";
import { byId, download } from "./dom.js";

export async function openSheet(request, name) {
  const sheet = await postForText("v1/sheet", request);
  const frame = byId("sheet-frame");
  // The service has escaped every cell, and the frame can run no script.
  frame.contentDocument.documentElement.innerHTML = sheet;
  byId("sheet-print").onclick = () => frame.contentWindow.print();
  byId("sheet-save").onclick = () => download(`${name}.html`, "text/html", sheet);
  byId("sheet").showModal();
}
