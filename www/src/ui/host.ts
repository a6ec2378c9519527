// What the host that served the page says of itself.

export const DISCOVERY = "/.well-known/grp.json";

export interface Discovery {
  name: string;
  purpose: string;
  issuer_id: string;
  protocol_version: string;
  /** Private if creating a room takes a key. */
  visibility: "public" | "private";
  operator: { name?: string; contact?: string };
  transports: { rest: string; mcp: string; a2a?: string };
  mechanisms_supported: string[];
  keys: { kid: string }[];
  quorate?: {
    features: string[];
    sign_in?: { provider: string | null; creators_sign_in: boolean };
  };
  registry?: { url: string };
}

export const sendsMail = (host: Discovery | undefined) =>
  !!host?.quorate?.features.includes("mail");

export async function discover(): Promise<Discovery> {
  const response = await fetch(DISCOVERY, { signal: AbortSignal.timeout(20_000) });
  if (!response.ok) throw new Error(`${DISCOVERY} answered ${response.status}`);
  return response.json();
}
