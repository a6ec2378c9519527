import { after, test } from "node:test";
import { startMeteredHost } from "../support/metered/start.js";
import { assertAccessible, launch } from "./browser.js";
import { holdMeeting } from "./meeting.js";

const [host, browser] = await Promise.all([startMeteredHost(), launch()]);
after(() => Promise.all([browser.close(), host.stop()]));

test("a co-op holds its annual meeting on phones", (t) =>
  holdMeeting(t, browser, host, { inspect: assertAccessible }));
