// The generated parts of the package's client: its methods, and the libraries that it carries.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../shell.js";
import { unlessFresh, writeIfChanged } from "./steps.js";

/** @import { Operation } from "./schemas.js" */

/** The first two make a seat, and the others follow a room, so the client spells them out. */
const NOT_PLAIN_METHODS = ["create_room", "join_room", "stream_events", "watch"];

/**
 * They are bundled, so that the package installs with no dependency and loads with no bundler.
 * @type {Record<string, {platform: "browser" | "node", exports: string}>}
 */
const LIBRARIES = {
  sse: { platform: "browser", exports: 'export { createParser } from "eventsource-parser";' },
  mcp: {
    platform: "node",
    exports: `export { ProtocolError, ProtocolErrorCode, Server } from "@modelcontextprotocol/server";
export { serveStdio } from "@modelcontextprotocol/server/stdio";`,
  },
};

/**
 * How a seat offers an operation.
 * @param {Operation} operation
 */
export function signatureOf({ name, target, request }) {
  const camelCase = name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  return {
    method: NOT_PLAIN_METHODS.includes(name) ? null : camelCase,
    positional: [...(target === null ? [] : [target]), ...(request.required ?? [])],
    fields: Object.keys(request.properties),
  };
}

/** @param {Operation[]} operations */
export function declareMethods(operations) {
  const methods = operations.flatMap((operation) => {
    const { name, description, target } = operation;
    const { method, positional, fields } = signatureOf(operation);
    if (method === null) return [];
    const request = `RequestOf<"${name}">`;
    const leading = positional.map((field) =>
      field === target ? `${field}: string | number` : `${field}: ${request}["${field}"]`,
    );
    const optional = fields.filter((field) => !positional.includes(field));
    const rest = `Pick<${request}, ${optional.map((field) => `"${field}"`).join(" | ")}> & `;
    const parameters = [...leading, `more?: ${optional.length > 0 ? rest : ""}CallOptions`];
    return `  /** ${description} */
  ${method}(${parameters.join(", ")}): Promise<ReplyOf<"${name}">>;`;
  });
  return `
export interface CallOptions {
  signal?: AbortSignal;
  /** By default a random one. Give your own to repeat a change safely from another process. */
  idempotency_key?: string;
}
export interface Methods {
${methods.join("\n")}
}
`;
}

/** Builds wasm-pkg/dist/libraries, each with the licences of the packages in it. */
export async function buildLibraries() {
  for (const [name, library] of Object.entries(LIBRARIES)) {
    const [code, types, licences] = ["js", "d.ts", "LICENSES.txt"].map((extension) =>
      join(root, "wasm-pkg", "dist", "libraries", `${name}.${extension}`),
    );
    const step = {
      name: `library-${name}`,
      inputs: [join(root, "package-lock.json")],
      outputs: [code, types, licences],
      settings: library,
    };
    await unlessFresh(step, async () => {
      // Imported late, because this file is loaded before any package is installed.
      const { build } = await import("esbuild");
      const { outputFiles, metafile } = await build({
        stdin: { contents: library.exports, resolveDir: root },
        absWorkingDir: root,
        platform: library.platform,
        bundle: true,
        format: "esm",
        minify: true,
        metafile: true,
        write: false,
      });
      writeIfChanged(code, outputFiles[0].text);
      writeIfChanged(types, `${library.exports}\n`);
      writeIfChanged(licences, licencesOf(Object.keys(metafile.inputs)));
    });
  }
}

/** @param {string[]} files */
function licencesOf(files) {
  const folders = files.flatMap((file) => file.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []);
  const texts = [...new Set(folders)].map((folder) => {
    const read = (/** @type {string} */ file) => readFileSync(join(root, folder, file), "utf8");
    const { name, version } = JSON.parse(read("package.json"));
    const licences = readdirSync(join(root, folder)).filter((it) =>
      /^(licen[cs]e|notice)/i.test(it),
    );
    return [`${name} ${version}`, ...licences.map(read)].join("\n\n");
  });
  return texts.join("\n\n");
}
