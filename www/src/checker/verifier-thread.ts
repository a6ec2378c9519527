// The verifier's first thread. The build gives it the small module, which cannot read pages.

import init from "../../../wasm-pkg/dist/quorate.js";
import { verifyRecord } from "../../../wasm-pkg/src/record.js";
import { serveVerifier } from "./verifier-tasks.ts";

const module_or_path = new URL("./quorate_bg.wasm", import.meta.url);

serveVerifier(init({ module_or_path }), (record, keys, { room }) => {
  const rows = record.kind === "outcome" ? record.outcome.decisions : [record.shown];
  // biome-ignore lint/suspicious/noExplicitAny: a row is whatever the record holds
  const hasPages = rows.some((row: any) => row?.pages || (room && row?.receipt_pages));
  return hasPages ? "has pages" : verifyRecord(record, keys, { room });
});
