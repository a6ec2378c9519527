// Caddy and promtool, against which the tests check the shipped Caddy file and the metrics.

import { mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../worker/launcher/errors.js";
import { CommandFailed, progress, run, which } from "../shell.js";
import { cached } from "./cache.js";

/** Each program, and the Debian package that has it. */
const PACKAGES = { caddy: "caddy", promtool: "prometheus" };

/**
 * The path of the machine's own copy, or else of one taken out of Debian's package. Installing the
 * package would also start a server.
 * @param {keyof typeof PACKAGES} program
 */
export async function debianProgram(program) {
  const own = which(program);
  if (own) return own;
  if (!which("apt-get")) throw new UserError(`The tests need ${program} on the PATH.`);
  const bin = await cached(`${program}-debian`, async (prefix) => {
    progress(`Fetching ${program} for the tests`);
    const cwd = join(prefix, "package");
    for (const folder of [cwd, join(prefix, "bin")]) mkdirSync(folder, { recursive: true });
    const download = () => run("apt-get", ["download", "-qq", PACKAGES[program]], { cwd });
    await download().catch(async (error) => {
      if (!(error instanceof CommandFailed) || process.getuid?.() !== 0) throw error;
      await run("apt-get", ["update", "-qq"]);
      await download();
    });
    await run("dpkg-deb", ["--extract", readdirSync(cwd)[0], "."], { cwd });
    renameSync(join(cwd, "usr", "bin", program), join(prefix, "bin", program));
    rmSync(cwd, { recursive: true });
  });
  return join(bin, program);
}
