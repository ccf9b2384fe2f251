// Zoom and pan. Every stage shows the same part of its page, so a related or known-good page follows the exhibit.

const MOST_SCALE = 24; // screen pixels to a pixel of the page
const MARGIN = 30; // holds the findings' numbers
const [NUMBER_HEIGHT, SMALL_PRINT] = [20, 14];
const MOST_FITTED_SCALE = 4; // for a small page, when it is first shown
const PIXELS_SHOWN_FROM = 3;
// A finding fills this share of the stage, up to this scale.
const [FINDING_SHARE, MOST_FINDING_SCALE] = [0.5, 5];
// On a document the stage is at least this share of the page wide, so that one changed digit is seen in its amount.
const LEAST_SHARE_OF_DOCUMENT = 0.4;

// Puts the lossless page in the preview's place once it has come. If it does not come, the preview stays.
function sharpen(picture) {
  const [preview, full] = [picture.src, Object.assign(new Image(), { src: picture.dataset.full })];
  delete picture.dataset.full;
  full.onload = () => picture.src === preview && (picture.src = full.src);
}

// Moves the numbers in a margin down until none covers another.
function spreadNumbers(boxes) {
  const numbers = [...boxes.querySelectorAll(":scope > :is(:not(.remark), .chosen) > .number")];
  const free = {};
  for (const [y, number] of numbers.map((number) => [number.y.baseVal.value, number]).sort(([a], [b]) => a - b)) {
    const side = number.getAttribute("x");
    const top = Math.max(y, free[side] ?? 0);
    number.firstElementChild.style.translate = `0 ${top - y}px`;
    free[side] = top + NUMBER_HEIGHT;
  }
}

export class Viewer {
  // The point of the page at the stage's centre, from 0 to 1, and the zoom, where 1 fits the page.
  view = { x: 0.5, y: 0.5, zoom: 1 };

  constructor(stages, onDraw) {
    [this.stages, this.main, this.onDraw] = [stages, stages[0], onDraw];
    [this.width, this.height] = [Number(this.main.dataset.width), Number(this.main.dataset.height)];
    for (const stage of stages) this.#listen(stage);
    new ResizeObserver(() => this.draw()).observe(this.main);
  }

  get #fit() {
    const { clientWidth, clientHeight } = this.main;
    return Math.min((clientWidth - 2 * MARGIN) / this.width, (clientHeight - 2 * MARGIN) / this.height, MOST_FITTED_SCALE);
  }

  get scale() {
    return this.#fit * this.view.zoom;
  }

  draw() {
    for (const stage of this.stages) {
      const [sheet, picture] = [stage.querySelector(".sheet"), stage.querySelector("img")];
      const width = this.width * this.scale;
      const shape = stage === this.main ? this.height / this.width : picture.naturalHeight / picture.naturalWidth || 1;
      const [left, top] = [stage.clientWidth / 2 - this.view.x * width, stage.clientHeight / 2 - this.view.y * width * shape];
      Object.assign(sheet.style, { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${width * shape}px` });
      sheet.querySelectorAll(".boxes:not([hidden])").forEach(spreadNumbers);
      for (const box of sheet.querySelectorAll(".box")) box.parentNode.classList.toggle("small", box.height.baseVal.value < SMALL_PRINT);
      // Up close an examiner wants the pixels themselves, with no smoothing and no JPEG of ours.
      sheet.classList.toggle("close", this.scale >= PIXELS_SHOWN_FROM);
      const enlarged = picture.naturalWidth && width > picture.naturalWidth && this.view.zoom > 1;
      if (enlarged && picture.dataset.full) sharpen(picture);
    }
    this.onDraw(this.scale);
  }

  fit() {
    this.#move(0.5, 0.5, 1);
  }

  // Centres a box given in fractions of the page, with room around it to compare it with.
  show(x, y, width, height) {
    const room = Math.min(this.main.clientWidth / (width * this.width), this.main.clientHeight / (height * this.height));
    const most = this.main.dataset.kind === "photo" ? Infinity : this.main.clientWidth / (LEAST_SHARE_OF_DOCUMENT * this.width);
    const zoom = Math.min(room * FINDING_SHARE, most, MOST_FINDING_SCALE) / this.#fit;
    if (zoom > 1) this.#move(x + width / 2, y + height / 2, zoom);
    else this.fit();
  }

  pan(right, down) {
    const { x, y, zoom } = this.view;
    this.#move(x + right / (this.width * this.scale), y + down / (this.height * this.scale), zoom);
  }

  // Keeps still the point that lies so far from the stage's centre.
  zoom(factor, right = 0, down = 0) {
    const zoom = Math.max(Math.min(1, 1 / this.#fit), Math.min(this.view.zoom * factor, MOST_SCALE / this.#fit));
    const grown = zoom / this.view.zoom - 1;
    this.view.zoom = zoom;
    this.pan(right * grown, down * grown);
  }

  #move(x, y, zoom) {
    const inside = (value) => Math.max(0, Math.min(1, value));
    this.view = { x: inside(x), y: inside(y), zoom };
    this.draw();
  }

  #listen(stage) {
    const zoomAt = (event, factor) => {
      const { left, top, width, height } = stage.getBoundingClientRect();
      event.preventDefault();
      this.zoom(factor, event.clientX - left - width / 2, event.clientY - top - height / 2);
    };
    stage.addEventListener("wheel", (event) => zoomAt(event, Math.exp(-event.deltaY / 400)), { passive: false });
    stage.addEventListener("dblclick", (event) => event.target === stage && zoomAt(event, 2));
    stage.addEventListener("pointerdown", (event) => event.target === stage && stage.setPointerCapture(event.pointerId));
    stage.addEventListener("pointermove", (event) => {
      if (stage.hasPointerCapture(event.pointerId)) this.pan(-event.movementX, -event.movementY);
    });
    stage.querySelector("img").addEventListener("load", () => this.draw());
  }
}
