// The routes below /admin, which docs/administration.md lists.

export type Status = "active" | "suspended" | "moving" | "damaged" | "moved" | "deleted";

export interface Host {
  url: string;
  version: string;
  runtime: "workerd" | "cloudflare";
  rooms: Partial<Record<Status, number>>;
  members: number;
  bytes: number;
  open_decisions: number;
  webhook_backlog: number;
  audit_backlog: number;
  retention_days: number | null;
  backed_up_at: string | null;
}

/** Only a room that the host holds, and can read, has a title and figures. */
export interface Listed {
  id: string;
  slug: string | null;
  status: Status;
  url?: string;
  problem?: string;
  title?: string | null;
  visibility?: string;
  members?: number;
  bytes?: number;
  open_decisions?: number;
  sealed_decisions?: number;
  created_at?: string;
  last_activity_at?: string;
}

export interface Described extends Listed {
  organisers?: { id: string; display_name: string }[];
  suspension_reason?: string | null;
  moving_to?: string | null;
}

export interface Page {
  rooms: Listed[];
  next_url: string | null;
}

export type Api = <Reply>(method: string, path: string, body?: object) => Promise<Reply>;

/** The first list of a host's rooms may have to open each of them. */
const TIME_LIMIT_MS = 120_000;

export function apiWith(key: string): Api {
  if (!/^[!-~]+$/.test(key)) throw new Error("that is not an administrator’s key");
  const headers = { authorization: `Bearer ${key}` };
  return async (method, path, body) => {
    const signal = AbortSignal.timeout(TIME_LIMIT_MS);
    const request = { method, headers, signal, body: body && JSON.stringify(body) };
    const response = await fetch(`/admin${path}`, request).catch((cause) => {
      throw new Error("could not reach the host", { cause });
    });
    const reply = await response.json().catch(() => undefined);
    if (response.ok && reply) return reply;
    const message = reply?.error?.message ?? `the host answered ${response.status}`;
    throw Object.assign(new Error(message), { status: response.status });
  };
}

export function size(bytes: number) {
  const [unit, per] =
    bytes < 1e6 ? ["kilobyte", 1e3] : bytes < 1e9 ? ["megabyte", 1e6] : ["gigabyte", 1e9];
  return (bytes / per).toLocaleString("en", { style: "unit", unit, maximumSignificantDigits: 3 });
}
