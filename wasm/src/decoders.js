// The imports behind the core's decoders: text encodings, through TextDecoder.

/** @import { Runtime } from "./runtime.js" */

/** What the core takes for a sequence that the encoding refuses. */
const UNDECODED = 0xfe;

/** A lenient TextDecoder writes U+FFFD for a fault, which a file may also hold. A strict one tells which it is. */
class Decoder {
  #lenient;
  #strict;
  #hasFaults = false;

  /** @param {string} encoding */
  constructor(encoding) {
    this.#lenient = new TextDecoder(encoding, { ignoreBOM: true });
    this.#strict = new TextDecoder(encoding, { ignoreBOM: true, fatal: true });
  }

  /**
   * @param {Uint8Array} bytes
   * @param {boolean} stream Whether more bytes follow.
   * @returns {string[]} The parts of the text that lie between its faults.
   */
  decode(bytes, stream) {
    const text = this.#lenient.decode(bytes, { stream });
    try {
      if (!this.#hasFaults) this.#strict.decode(bytes, { stream });
    } catch {
      this.#hasFaults = true;
    }
    return this.#hasFaults ? text.split("\ufffd") : [text];
  }
}

/** @param {Runtime} runtime */
export function decoderImports(runtime) {
  /** @type {Map<number, Decoder>} */
  const decoders = new Map();
  let lastId = 0;
  return {
    /** @type {(name: number) => number} 0 for an unknown encoding. */
    open_decoder(name) {
      try {
        decoders.set(lastId + 1, new Decoder(runtime.native.text(name)));
        return ++lastId;
      } catch {
        return 0;
      }
    },
    /** @type {(id: number, at: number, size: number, isLast: number, out: number) => number} */
    decode(id, at, size, isLast, out) {
      const { native } = runtime;
      const decoder = /** @type {Decoder} */ (decoders.get(id));
      let end = out;
      for (const [index, part] of decoder.decode(native.bytes.subarray(at, at + size), !isLast).entries()) {
        if (index > 0) native.bytes[end++] = UNDECODED;
        end += native.encode(part, end);
      }
      return end - out;
    },
    /** @type {(id: number) => boolean} */
    close_decoder: (id) => decoders.delete(id),
  };
}
