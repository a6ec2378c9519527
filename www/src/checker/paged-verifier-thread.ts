// The verifier's thread for a record whose receipts have pages. It has the whole package.

import init from "../../../wasm-pkg/dist/quorate.js";
import { verifyRecord } from "../../../wasm-pkg/src/record.js";
import { verifyHosted } from "../../../wasm-pkg/src/verify-room.js";
import { serveVerifier } from "./verifier-tasks.ts";

const module_or_path = new URL("./package_bg.wasm", import.meta.url);

serveVerifier(init({ module_or_path }), (record, keys, { room, access, onProgress }) =>
  room
    ? verifyHosted(record, keys, { url: room, access, room, onProgress, keepPages: true })
    : verifyRecord(record, keys, { onProgress }),
);
