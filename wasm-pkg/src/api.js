// Everything that the package exports. Each loader starts the WebAssembly module and passes this on.

export { createKey, issueMandate, publishKey, revokeMandate } from "./issuer.js";
export { fetchLogProofs, verifyLog } from "./log.js";
export { fetchKeys, fetchOutcome, issuerOf, readRecord, readText } from "./record.js";
export { tally } from "./tally.js";
export { readReceipt, verifyOutcome, verifyReceipt } from "./verify.js";
