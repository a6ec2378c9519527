/** A refusal that is made on this machine, in the shape of the host's. */
export class LocalRefusal extends Error {
  /**
   * @param {string} code
   * @param {string} message
   * @param {{hint?: string, details?: Record<string, any>}} [more]
   */
  constructor(code, message, { hint, details } = {}) {
    super(message);
    this.code = code;
    this.hint = hint;
    this.details = details;
  }
}
