// Who this browser is to the host: someone who has signed in, a guest, or nobody.

export interface Visitor {
  id: string;
  signed_in: boolean;
  email: string | null;
  /** It opens all of the person's seats, so it is never stored. */
  access_token: string;
}

let asking: Promise<Visitor | undefined> | undefined;
let known: Visitor | undefined;

async function ask() {
  const signal = AbortSignal.timeout(20_000);
  const response = await fetch("/account/token", { method: "POST", signal });
  // The host refuses a page that was opened under another name than its own.
  if (response.status === 403) return undefined;
  if (!response.ok) throw new Error("the host could not say who you are; try again");
  known = (await response.json()) ?? undefined;
  return known;
}

/** The host is asked once for each page, unless that fails. */
export function findVisitor() {
  asking ??= ask().catch((error) => {
    asking = undefined;
    throw error;
  });
  return asking;
}

/** What `findVisitor` has found. */
export const knownVisitor = () => known;

/** Whether a refusal says that signing in could help. */
export function asksForSignIn(error: unknown) {
  return !!(error as { details?: { sign_in?: boolean } } | undefined)?.details?.sign_in;
}
