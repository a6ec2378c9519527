// Handing arguments to the WebAssembly module, which reads JSON and checks every field itself.

const encoder = new TextEncoder();
let scratch = new Uint8Array(0);

/**
 * @param {string} field
 * @param {unknown} value
 */
export function text(field, value) {
  if (typeof value !== "string") throw new TypeError(`${field}: expected a string`);
  return value;
}

/**
 * A receipt can run to megabytes, and encoding into memory that is kept is the fastest way across.
 * A JWS is ASCII. The spare bytes let in the first character that is not, so that it is refused.
 * @param {unknown} jws
 */
export function receiptBytes(jws) {
  const receipt = text("jws", jws);
  if (scratch.length < receipt.length + 3) scratch = new Uint8Array(receipt.length + 3);
  return scratch.subarray(0, encoder.encodeInto(receipt, scratch).written);
}

/**
 * @param {string} field
 * @param {unknown} value
 */
export function json(field, value) {
  if (!isObject(value)) throw new TypeError(`${field}: expected an object`);
  return JSON.stringify(value, keepUnwritableNumbers);
}

/**
 * A function's optional last argument. One that was misspelled or misplaced would skip a check.
 * @template {object} Options
 * @param {Options} options
 * @param {string[]} names
 */
export function named(options, names) {
  if (isObject(options) && Object.keys(options).every((name) => names.includes(name))) {
    return options;
  }
  throw new TypeError(`options: expected an object with only ${names.join(", ")}`);
}

/**
 * @param {unknown} value
 * @returns {value is Record<string, any>}
 */
export function isObject(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * JSON would turn NaN into null, which passes for an absent field. As text, it is refused by name.
 * @param {string} _key
 * @param {unknown} value
 */
function keepUnwritableNumbers(_key, value) {
  const unwritable =
    typeof value === "number" ? !Number.isFinite(value) : typeof value === "bigint";
  return unwritable ? String(value) : value;
}
