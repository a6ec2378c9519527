// Everything that the package exports. Each loader starts the WebAssembly module and passes this on.

export { createRoom, joinRoom, openRoom } from "./client.js";
export { fetchKeys, fetchOutcome } from "./fetch.js";
export { readKeys, readText } from "./files.js";
export { checkGate } from "./gate.js";
export { createKey, issueMandate, publishKey, revokeMandate } from "./issuer.js";
export { fetchLogProofs, verifyLog } from "./log.js";
export { writeMinutes } from "./minutes.js";
export { checkProof } from "./proof.js";
export { issuerOf, readRecord, receiptsOf, verifyRecord } from "./record.js";
export { publicKey, signKeyChange, signKeyWithdrawal, signResponse } from "./sign.js";
export { tally } from "./tally.js";
export { findBallot, readReceipt, verifyOutcome, verifyReceipt } from "./verify.js";
export { verifyRoom } from "./verify-room.js";
