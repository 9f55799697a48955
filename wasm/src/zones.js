// The imports behind the core's time zones, through Intl. That tells a zone's offset at an instant, and not when it
// changes, so time is cut into stretches, and one whose ends differ is searched for the change.

/** @import { Runtime } from "./runtime.js" */

/** In seconds. No zone has changed its clocks twice within this long. */
const STRETCH = 3 * 86400;
/** A Date reaches no further from 1970, in seconds. */
const FURTHEST = 8.64e12;
const MOST_REMEMBERED = 100_000;

/**
 * @param {Intl.DateTimeFormat} format
 * @param {number} time
 */
function offsetAt(format, time) {
  const text = format.format(Math.max(-FURTHEST, Math.min(time, FURTHEST)) * 1000);
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /GMT(\D)(\d+):(\d+)(?::(\d+))?/.exec(text) ?? [];
  return (sign === "+" ? 1 : -1) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}

/**
 * @param {Intl.DateTimeFormat} format
 * @param {number} start
 */
function survey(format, start) {
  let change = start + STRETCH;
  const [before, after] = [offsetAt(format, start), offsetAt(format, change)];
  for (let early = start; before !== after && change - early > 1; ) {
    const middle = Math.floor((early + change) / 2);
    if (offsetAt(format, middle) === before) early = middle;
    else change = middle;
  }
  return { before, change, after };
}

/** @param {Runtime} runtime */
export function zoneImports(runtime) {
  /** @type {{ name: string, format: Intl.DateTimeFormat, stretches: Map<number, ReturnType<typeof survey>> }[]} */
  const zones = [];
  let remembered = 0;
  /** @type {string[] | undefined} */
  let names;
  return {
    /** @type {(at: number) => number} 0 for an unknown zone. */
    open_zone(at) {
      const name = runtime.native.text(at);
      const known = zones.findIndex((zone) => zone.name === name);
      if (known >= 0) return known + 1;
      try {
        const format = new Intl.DateTimeFormat("en-US", {
          timeZone: name,
          timeZoneName: "longOffset",
          hour: "numeric",
        });
        return zones.push({ name, format, stretches: new Map() });
      } catch {
        return 0;
      }
    },
    /** @type {(id: number, time: number, out: number) => boolean} Writes three doubles, and tells if Intl was asked. */
    zone_span(id, time, out) {
      const { format, stretches } = zones[id - 1];
      const number = Math.floor(time / STRETCH);
      const start = number * STRETCH;
      const known = stretches.get(number);
      const stretch = known ?? survey(format, start);
      if (!known && ++remembered % MOST_REMEMBERED === 0) for (const zone of zones) zone.stretches.clear();
      if (!known) stretches.set(number, stretch);
      const { view } = runtime.native;
      const isEarly = time < stretch.change;
      view.setFloat64(out, isEarly ? start : stretch.change, true);
      view.setFloat64(out + 8, isEarly ? stretch.change : start + STRETCH, true);
      view.setFloat64(out + 16, isEarly ? stretch.before : stretch.after, true);
      return !known;
    },
    /** @type {(index: number, out: number, room: number) => number} Its size, or 0 after the last. */
    zone_name(index, out, room) {
      names ??= Intl.supportedValuesOf("timeZone");
      return runtime.native.encode((names[index] ?? "").slice(0, room), out);
    },
  };
}
