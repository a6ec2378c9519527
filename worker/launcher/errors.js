/** A failure that the person at the terminal can put right, so it is shown without a stack. */
export class UserError extends Error {}

/**
 * The `code` of a system error, such as "ENOENT".
 * @param {unknown} error
 */
export function errorCode(error) {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

/** @param {unknown} error */
export function errorMessage(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Prints why a program failed and makes it exit non-zero. Only a bug gets a stack trace.
 * @param {string} program
 * @param {unknown} error
 */
export function reportFailure(program, error) {
  const expected = error instanceof UserError || (error instanceof Error && "syscall" in error);
  console.error(`${program}:`, expected ? error.message : error);
  process.exitCode = 1;
}

/**
 * Writes a line as the Worker's log does.
 * @param {string} event
 * @param {string} message
 * @param {object} [details]
 */
export function logFailure(event, message, details) {
  const time = new Date().toISOString();
  console.error(JSON.stringify({ time, level: "error", event, message, ...details }));
}
