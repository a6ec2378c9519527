import { parseArgs } from "node:util";
import { errorCode, errorMessage, UserError } from "./errors.js";

/**
 * @param {string[]} args
 * @param {string[]} names The options allowed; each takes a value.
 * @returns {Record<string, string | undefined>}
 */
export function parseOptions(args, names) {
  const takesValue = /** @type {const} */ ({ type: "string" });
  const options = Object.fromEntries(names.map((name) => [name, takesValue]));
  try {
    const { values } = parseArgs({ args, options });
    const empty = names.find((name) => values[name] === "");
    if (empty) throw new UserError(`--${empty} needs a value.`);
    return values;
  } catch (error) {
    if (!errorCode(error)?.startsWith("ERR_PARSE_ARGS")) throw error;
    throw new UserError(`${errorMessage(error)}\nRun \`quorate-host --help\` for the options.`);
  }
}
