// Batches on their way along the wires, on a canvas that lies over them.

/** @typedef {{ x: number, y: number }} Point */
/** @typedef {{ from: Point, to: Point, colour: string, isSlight: boolean, startsAt: number }} Flight */

const FLIGHT_MS = 620;
const MOST_PIXELS = 8e6; // A long plan gets a coarser canvas.

/** The wire between two points, as an SVG path.
 * @param {Point} from @param {Point} to */
export function curve(from, to) {
  const middle = (from.y + to.y) / 2;
  return `M${from.x} ${from.y}C${from.x} ${middle} ${to.x} ${middle} ${to.x} ${to.y}`;
}

/** @param {Flight} flight @param {number} t From 0 to 1. @returns {Point} On its `curve`. */
const placeOf = ({ from, to }, t) => ({
  x: from.x + (to.x - from.x) * t * t * (3 - 2 * t),
  y: from.y + (to.y - from.y) * t * (1.5 - 1.5 * t + t * t),
});

export class Batches {
  element = document.createElement("canvas");
  #pen = /** @type {CanvasRenderingContext2D} */ (this.element.getContext("2d"));
  /** @type {Flight[]} */
  #flights = [];
  /** @type {Map<string, string>} */
  #colours = new Map();
  #density = 1;

  constructor() {
    this.element.ariaHidden = "true";
  }

  /** Takes the size that the style gives it. */
  fit() {
    const { clientWidth: width, clientHeight: height } = this.element;
    this.#density = Math.min(devicePixelRatio, Math.sqrt(MOST_PIXELS / (width * height || 1)));
    Object.assign(this.element, { width: width * this.#density, height: height * this.#density });
  }

  /** @param {string} hue A class of picture.css. */
  #colourOf(hue) {
    const key = hue + document.documentElement.style.colorScheme;
    if (!this.#colours.has(key)) {
      this.element.className = hue;
      this.#colours.set(key, getComputedStyle(this.element).color);
    }
    return /** @type {string} */ (this.#colours.get(key));
  }

  /** @param {[Point, Point]} route @param {string} hue @param {boolean} isSlight @param {number} delayMs */
  send([from, to], hue, isSlight, delayMs) {
    if (this.#flights.length === 0) requestAnimationFrame(this.#draw);
    this.#flights.push({ from, to, colour: this.#colourOf(hue), isSlight, startsAt: performance.now() + delayMs });
  }

  /** @param {number} now */
  #draw = (now) => {
    const pen = this.#pen;
    pen.reset();
    pen.scale(this.#density, this.#density);
    this.#flights = this.#flights.filter(({ startsAt }) => now < startsAt + FLIGHT_MS);
    for (const flight of this.#flights) {
      const t = (now - flight.startsAt) / FLIGHT_MS;
      if (t <= 0) continue;
      const { x, y } = placeOf(flight, t);
      const half = flight.isSlight ? 3 : 4;
      pen.globalAlpha = Math.min(1, 10 * t, 10 * (1 - t));
      pen.fillStyle = flight.colour;
      pen.beginPath();
      pen.roundRect(x - half, y - half, 2 * half, 2 * half, flight.isSlight ? half : 2.5);
      pen.fill();
    }
    if (this.#flights.length > 0) requestAnimationFrame(this.#draw);
  };
}
