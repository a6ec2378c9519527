// What went wrong, in words for a person.

import { sentence } from "./format.ts";

/** The HTTP status behind an error, or 0. */
export function statusOf(error: unknown) {
  return (error as { status?: number } | undefined)?.status ?? 0;
}

/** Whether the host has answered, and so has certainly not acted. */
export function isRefusal(error: unknown) {
  return statusOf(error) >= 400 && statusOf(error) < 500;
}

export function wordsFor(error: unknown) {
  const { name, message } = error instanceof Error ? error : new Error(String(error));
  if (name === "TimeoutError" || message.startsWith("could not reach")) {
    return "The host could not be reached. Check your connection, and try again.";
  }
  // The host starts a refusal with the field at fault, by a name that only programs know.
  return sentence(statusOf(error) ? message.replace(/^(?:[a-z_.[\]\d]+: )+/, "") : message);
}

/** It is always in the page, so that a screen reader announces what appears in it. */
export function Problem({ error, id }: { error: unknown; id?: string }) {
  return (
    <p id={id} class="notice failed" role="alert">
      {error ? wordsFor(error) : null}
    </p>
  );
}
