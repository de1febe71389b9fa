// The home's photos. They stay in the browser, and go with each request.

import { byId, dataUri, html, show } from "./dom.js";

// Encoders see a few hundred pixels. A phone's photo would take seconds to send with every change.
const SHORT_SIDE = 900;
const QUALITY = 0.92;

async function smallEnough(file) {
  const image = await createImageBitmap(file).catch(() => null); // the service reads more formats than a browser
  const scale = image ? SHORT_SIDE / Math.min(image.width, image.height) : 1;
  if (scale >= 1) return dataUri(file);
  const canvas = html("canvas", { width: Math.round(image.width * scale), height: Math.round(image.height * scale) });
  const context = canvas.getContext("2d");
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingQuality = "high";
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL("image/jpeg", QUALITY);
}

export class Photos {
  /** `changed` is told in words what happened. */
  constructor(changed) {
    this.list = [];
    this.changed = changed;
    const input = byId("photo-files");
    input.addEventListener("change", () => {
      this.add([...input.files]);
      input.value = "";
    });
  }

  /** In the order shown, and all different, so that a position in an answer is a position here. */
  get uris() {
    return this.list.map(({ uri }) => uri);
  }

  async add(files) {
    for (const file of files) {
      const uri = await smallEnough(file).catch(() => "data:;base64,");
      if (!this.uris.includes(uri)) this.list.push({ name: file.name, uri });
      this.#draw();
    }
    this.changed(files.length === 1 ? "Photo added" : "Photos added");
  }

  clear() {
    this.list = [];
    this.#draw();
  }

  /** Gives its name. */
  markWrong(at) {
    byId("photos").children[at]?.classList.add("wrong");
    return this.list[at]?.name;
  }

  #remove(photo) {
    this.list = this.list.filter((each) => each !== photo);
    this.#draw();
    byId("photo-files").focus();
    this.changed("Photo removed");
  }

  #draw() {
    const tile = (photo) => {
      const remove = { type: "button", "aria-label": `Remove ${photo.name}`, click: () => this.#remove(photo) };
      return html("li", {}, html("img", { src: photo.uri, alt: photo.name }), html("button", remove, "×"));
    };
    show(byId("photos"), this.list.map(tile));
  }
}
