// The pages' main path in a second engine, driven over WebDriver BiDi.

import { after, test } from "node:test";
import { firefox } from "playwright-core";
import { ensureFirefox } from "../../scripts/setup/browsers.js";
import { holdMeeting } from "../browser/meeting.js";
import { startMeteredHost } from "../support/metered/start.js";

const executablePath = await ensureFirefox();
const [host, browser] = await Promise.all([
  startMeteredHost(),
  firefox.launch({ channel: "moz-firefox", executablePath }),
]);
after(() => Promise.all([browser.close(), host.stop()]));

test("a co-op holds its annual meeting in Firefox", (t) => holdMeeting(t, browser, host));
