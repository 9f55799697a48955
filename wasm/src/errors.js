// The one kind of error that the package throws.

export class DovetailError extends Error {
  /**
   * @param {string} code The core's name for the failure, such as "bad_data".
   * @param {string} message
   * @param {ErrorOptions} [options]
   */
  constructor(code, message, options) {
    super(message, options);
    this.name = "DovetailError";
    this.code = code;
  }
}

/** @param {string} message */
export function misuse(message) {
  return new DovetailError("misuse", message);
}

/**
 * @param {unknown} holds
 * @param {string} owner The function that was given `value`.
 * @param {string} wanted
 * @param {unknown} value
 * @returns {asserts holds}
 */
export function expect(holds, owner, wanted, value) {
  if (!holds) throw misuse(`${owner} takes ${wanted}, not ${kindOf(value)}`);
}

/** @param {unknown} value */
export function kindOf(value) {
  if (value === null || value === undefined) return String(value);
  const kind = (typeof value === "object" && value.constructor?.name) || typeof value;
  return `${/^[aeio]/i.test(kind) ? "an" : "a"} ${kind}`;
}

/** @param {unknown} thrown */
export function messageOf(thrown) {
  if (thrown instanceof Error) return thrown.message;
  return typeof thrown === "object" && thrown !== null ? `${kindOf(thrown)} was thrown` : String(thrown);
}

/**
 * What a user's code threw, as the failure of its job.
 * @param {unknown} thrown
 */
export function hostError(thrown) {
  if (thrown instanceof DovetailError) return thrown;
  return new DovetailError("host_error", messageOf(thrown), { cause: thrown });
}
