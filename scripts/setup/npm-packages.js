import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { exclusively, prependToPath, progress, root, run } from "../shell.js";

/** Brings node_modules up to the lockfile, and puts its programs on the PATH. */
export async function ensureNpmPackages() {
  prependToPath(join(root, "node_modules", ".bin"));
  if (matchesLockfile()) return;
  await exclusively(join(root, "target", "locks", "npm"), async () => {
    if (matchesLockfile()) return;
    progress("Installing npm packages");
    // An outer npm, such as a global install from a git URL, hands its own flags down to this one.
    const overrides = ["--prefix", root, "--global=false", "--dry-run=false", "--include=dev"];
    await run("npm", ["install", "--no-save", "--ignore-scripts", "--no-fund", ...overrides]);
  });
}

function matchesLockfile() {
  // npm records there what it has installed.
  const record = join(root, "node_modules", ".package-lock.json");
  if (!existsSync(record)) return false;
  const installed = readPackages(record);
  return Object.entries(readPackages(join(root, "package-lock.json"))).every(
    ([path, wanted]) =>
      !path.startsWith("node_modules/") ||
      (installed[path] ? installed[path].version === wanted.version : wanted.optional),
  );
}

/**
 * @param {string} lockfile
 * @returns {Record<string, {version?: string, optional?: boolean}>}
 */
function readPackages(lockfile) {
  return JSON.parse(readFileSync(lockfile, "utf8")).packages;
}
