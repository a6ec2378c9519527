// The part of the package that the pages use. The build bundles it with the module of lib.rs, in
// place of the package's own.

import init from "../dist/quorate.js";

await init();

export * from "../src/fetch.js";
export * from "../src/files.js";
export * from "../src/log.js";
export * from "../src/minutes.js";
export * from "../src/record.js";
export * from "../src/verify.js";
