// The browsers that the tests drive.

import { UserError } from "../../worker/launcher/errors.js";
import { isExecutable, progress, run, which } from "../shell.js";

/** @typedef {{name: string, variable: string, programs: string[], macApps: string[]}} Browser */

/** The first of a browser's programs is also the name of Debian's package. */
const CHROMIUM = {
  name: "Chromium",
  variable: "CHROMIUM",
  programs: ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"],
  macApps: [
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  ],
};
const FIREFOX = {
  name: "Firefox",
  variable: "FIREFOX",
  programs: ["firefox-esr", "firefox"],
  macApps: ["/Applications/Firefox.app/Contents/MacOS/firefox"],
};

export const exposeChromium = () => expose(CHROMIUM);
export const ensureChromium = () => ensure(CHROMIUM);
export const ensureFirefox = () => ensure(FIREFOX);

/**
 * Sets the browser's variable to its path, if the machine has it.
 * @param {Browser} browser
 */
function expose({ variable, programs, macApps }) {
  const path = process.env[variable] || which(...programs) || macApps.find(isExecutable);
  if (path) process.env[variable] = path;
  return path;
}

/**
 * Also installs the system's package, where there is no such browser and we may.
 * @param {Browser} browser
 */
async function ensure(browser) {
  const { name, variable, programs } = browser;
  if (!expose(browser) && process.getuid?.() === 0 && which("apt-get")) {
    progress(`Installing ${name} for the browser tests`);
    const env = { DEBIAN_FRONTEND: "noninteractive" };
    await run("apt-get", ["update", "-qq"], { env });
    await run("apt-get", ["install", "-qq", "--no-install-recommends", programs[0]], { env });
  }
  const path = expose(browser);
  if (!path) {
    throw new UserError(
      `The browser tests need ${name}. Install it (Debian: sudo apt-get install ${programs[0]}), ` +
        `or set ${variable} to its path.`,
    );
  }
  if (!isExecutable(path)) throw new UserError(`${variable} is ${path}, which is not a program`);
  return path;
}
