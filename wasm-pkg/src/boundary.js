// Handing arguments to the WebAssembly module, which reads UTF-8 and checks every field itself.

const encoder = new TextEncoder();

/**
 * @param {string} field
 * @param {unknown} value
 */
export function text(field, value) {
  if (typeof value !== "string") throw new TypeError(`${field}: expected a string`);
  return encoder.encode(value);
}

/**
 * @param {string} field
 * @param {unknown} value
 */
export function json(field, value) {
  if (!isObject(value)) throw new TypeError(`${field}: expected an object`);
  return encoder.encode(JSON.stringify(value, keepUnwritableNumbers));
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
