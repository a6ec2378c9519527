// Telling apart the secrets that people paste, so that no field has to ask which kind one is.

export interface Access {
  token?: string;
  password?: string;
  mandate?: string;
}

export function tokenIn(text: string) {
  return text.match(/(?<![\w-])t_[\w-]{43}(?![\w-])/)?.[0];
}

/** An invite's token, or the code in a personal link. */
export function inviteIn(text: string) {
  return text.match(/(?<![\w-])(?:it_[\w-]{43}|pl_[a-z\d]{36})(?![\w-])/)?.[0];
}

/** What opens a restricted room for reading. */
export function accessIn(text: string): Access {
  if (inviteIn(text)) {
    throw new Error("that is an invitation: use it to take part in the room, which also shows it");
  }
  const token = tokenIn(text);
  return token ? { token } : { password: text.trim() };
}
