// The core's rules for replacing a path, which core/os/policy.h explains.

/** @import { Native } from "./native.js" */

export const NO_DESCRIPTOR = -1;
export const OWNER_GONE = 0;
export const FOLDER_MARKER = ".dovetail";
export const SET_ASIDE_ENDING = ".old";

const NAME_ROOM = " ".repeat(64);

export class Policy {
  #native;

  /** @param {Native} native */
  constructor(native) {
    this.#native = native;
  }

  /**
   * @param {string[]} texts
   * @returns {number[]} A pointer to each, with a terminating zero.
   */
  #lend(texts) {
    return this.#native.lend(...texts.map((text) => `${text}\0`)).filter((_, index) => index % 2 === 0);
  }

  /**
   * Calls a rule, whose texts come before its numbers.
   * @param {"descriptor_named" | "kept_mode" | "is_our_folder_name" | "is_our_file_name" | "draft_owner"
   *   | "draft_pid_is_reused" | "draft_is_set_aside"} rule
   * @param {string[]} texts
   * @param {...(number | boolean)} numbers
   * @returns {number}
   */
  ask(rule, texts, ...numbers) {
    return this.#native.c[`dt_${rule}`](...this.#lend(texts), ...numbers);
  }

  /**
   * The same for a rule that makes a name.
   * @param {"drafts_folder" | "draft"} rule
   * @param {string[]} texts
   * @param {...number} numbers
   */
  name(rule, texts, ...numbers) {
    const pointers = this.#lend([NAME_ROOM, ...texts]);
    this.#native.c[`dt_${rule}_name`](...pointers, ...numbers);
    return this.#native.text(pointers[0]);
  }
}
