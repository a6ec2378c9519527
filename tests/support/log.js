// Getting a receipt into a host's audit log.

import { hash } from "node:crypto";
import { eventually } from "./async.js";
import { sealDecision } from "./host.js";
import { send } from "./http.js";

export const hashOf = (receipt) => `sha256:${hash("sha256", receipt)}`;

/** Resolves to the receipt's inclusion proof, once it has one. */
export function logged(host, receiptHash) {
  return eventually(async () => {
    const { status, body } = await send(`${host.url}/log/inclusion/${receiptHash}`);
    return status === 200 && body;
  });
}

/** Resolves to `{receipt, hash}`. */
export async function sealAndLog(host) {
  const { receipt } = await sealDecision(host.url);
  await logged(host, hashOf(receipt));
  return { receipt, hash: hashOf(receipt) };
}
