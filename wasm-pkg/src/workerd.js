// Workers may not compile WebAssembly while running, so the module is imported ready-made.

import { initSync } from "../dist/quorate.js";
// @ts-expect-error: the declarations describe an instance's exports, not the compiled module.
import module from "../dist/quorate_bg.wasm";

initSync({ module });

export * from "./api.js";
