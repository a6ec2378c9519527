// Workers may not compile WebAssembly while running, so the module is imported ready-made.

import { initSync, useNativeSha2 } from "../dist/quorate.js";
// @ts-expect-error: the declarations describe an instance's exports, not the compiled module.
import module from "../dist/quorate_bg.wasm";

initSync({ module });

// Web Crypto only hashes asynchronously, so it takes a Worker with `nodejs_compat`.
const native = globalThis.process?.getBuiltinModule?.("node:crypto");
if (native) useNativeSha2(native);

export * from "./api.js";
