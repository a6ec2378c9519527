// For browsers, with or without a bundler. The module is fetched from beside its bindings.
// It does all its own hashing, because Web Crypto only hashes asynchronously.

import init from "../dist/quorate.js";

await init();

export * from "./api.js";
