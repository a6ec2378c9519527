import { UserError } from "../../worker/launcher/errors.js";
import { isExecutable, progress, run, which } from "../shell.js";

const PROGRAMS = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const MAC_APPS = [
  "/Applications/Chromium.app/Contents/MacOS/Chromium",
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

/** Sets CHROMIUM to the machine's browser, if it has one. */
export function exposeChromium() {
  const browser = process.env.CHROMIUM || which(...PROGRAMS) || MAC_APPS.find(isExecutable);
  if (browser) process.env.CHROMIUM = browser;
  return browser;
}

/** Sets CHROMIUM, installing the system's package where there is no browser and we may. */
export async function ensureChromium() {
  if (!exposeChromium() && process.getuid?.() === 0 && which("apt-get")) {
    progress("Installing Chromium for the browser tests");
    const env = { DEBIAN_FRONTEND: "noninteractive" };
    await run("apt-get", ["update", "-qq"], { env });
    await run("apt-get", ["install", "-qq", "--no-install-recommends", "chromium"], { env });
  }
  const browser = exposeChromium();
  if (!browser) {
    throw new UserError(
      "The browser tests need Chromium or Chrome. Install one (Debian: sudo apt-get install " +
        "chromium), or set CHROMIUM to its path.",
    );
  }
  if (!isExecutable(browser)) throw new UserError(`CHROMIUM is ${browser}, which is not a program`);
}
