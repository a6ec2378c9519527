// For browsers, with or without a bundler. The module is fetched from beside its bindings.

import init from "../dist/quorate.js";

await init();

export * from "./api.js";
