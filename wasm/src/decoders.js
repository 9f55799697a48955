// The imports behind the core's decoders: text encodings, through TextDecoder.

import { MOST_DECODED_BYTES } from "./native.js";

/** @import { Runtime } from "./runtime.js" */

/** What the core takes for a sequence that the encoding refuses. */
const UNDECODED = 0xfe;

/** A lenient TextDecoder writes U+FFFD for a fault, which a file may also hold. A strict one tells which it is. */
class Decoder {
  #pair;
  #hasFaults = false;

  /** @param {string} encoding */
  constructor(encoding) {
    this.#pair = newPair(encoding);
  }

  /**
   * @param {Uint8Array} bytes
   * @param {boolean} stream Whether more bytes follow.
   * @returns {string[]} The parts of the text that lie between its faults.
   */
  decode(bytes, stream) {
    let text = "";
    let at = 0;
    // A worn pair can be replaced just after an ASCII character, where it holds no state.
    while (this.#pair.bytes > MOST_DECODED_BYTES && at < bytes.length) {
      const characters = this.#feed(bytes.subarray(at, ++at), true);
      if (characters.charCodeAt(characters.length - 1) < 0x80) this.#pair = newPair(this.#pair.lenient.encoding);
      text += characters;
    }
    text += this.#feed(bytes.subarray(at), stream);
    return this.#hasFaults ? text.split("\ufffd") : [text];
  }

  /**
   * @param {Uint8Array} bytes
   * @param {boolean} stream
   */
  #feed(bytes, stream) {
    this.#pair.bytes += bytes.length;
    try {
      if (!this.#hasFaults) this.#pair.strict.decode(bytes, { stream });
    } catch {
      this.#hasFaults = true;
    }
    return this.#pair.lenient.decode(bytes, { stream });
  }
}

/** @param {string} encoding */
function newPair(encoding) {
  return {
    lenient: new TextDecoder(encoding, { ignoreBOM: true }),
    strict: new TextDecoder(encoding, { ignoreBOM: true, fatal: true }),
    bytes: 0,
  };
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
