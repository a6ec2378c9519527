// The pages' main path in a second engine, driven over WebDriver BiDi.
// playwright-core stays at 1.64, since later ones send a command that Firefox does not know yet.

import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { firefox } from "playwright-core";
import { ensureFirefox } from "../../scripts/setup/browsers.js";
import { holdMeeting } from "../browser/meeting.js";
import { eventually } from "../support/async.js";
import { temporaryFolder } from "../support/host.js";
import { startMeteredHost } from "../support/metered/start.js";

const [executablePath, downloadsPath] = [await ensureFirefox(), temporaryFolder()];
const [host, browser] = await Promise.all([
  startMeteredHost(),
  firefox.launch({ channel: "moz-firefox", executablePath, downloadsPath }),
]);
after(() => Promise.all([browser.close(), host.stop()]));

/** Playwright reports no download of a blob here, so the file is found where Firefox puts it. */
async function save(page, name) {
  const earlier = readdirSync(downloadsPath);
  await page.getByRole("button", { name }).click();
  const isSaved = (file) =>
    !earlier.includes(file) && !file.endsWith(".part") && statSync(join(downloadsPath, file)).size;
  const file = await eventually(() => readdirSync(downloadsPath).find(isSaved));
  return readFileSync(join(downloadsPath, file), "utf8");
}

test("a co-op holds its annual meeting in Firefox", (t) => holdMeeting(t, browser, host, { save }));
