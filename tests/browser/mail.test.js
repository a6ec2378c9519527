// Mail, as an organiser and a member meet it in the pages.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { eventually } from "../support/async.js";
import { startHost } from "../support/host.js";
import { createRoom } from "../support/seats.js";
import { MAIL_KEY, refusal, startSmtp } from "../support/smtp.js";
import { assertAccessible, launch, texts, visit } from "./browser.js";

const LIST = `Name,Email
Ana,ana@example.org
Bo,bo@exmaple.org
Cy,`;

let smtp;
let host;
let browser;
before(async () => {
  smtp = await startSmtp();
  [host, browser] = await Promise.all([startHost({ env: smtp.env }), launch()]);
});
after(() => Promise.all([browser.close(), host.stop()]).finally(smtp.stop));

const press = (scope, name) => scope.getByRole("button", { name, exact: true }).click();

test("an organiser has a list's links mailed, sees what failed, and mends an address", async (t) => {
  smtp.onAddress = (to) => {
    if (to.endsWith("@exmaple.org")) throw refusal(550);
  };
  const page = await visit(t, browser, `${host.url}/new`);
  await page.getByText("A motion", { exact: true }).click();
  await page.getByLabel("Its name").fill("Annual meeting");
  await page.getByLabel("Member list").fill(LIST);
  await page.getByLabel("Email members their links").check();
  await page.getByLabel("Mail key").fill("a key that was mistyped");
  await press(page, "Make the room");
  await page
    .getByRole("alert")
    .getByText(/does not allow mail/)
    .waitFor();
  await assertAccessible(page);
  await page.getByLabel("Mail key").fill(MAIL_KEY);
  await press(page, "Make the room");

  const report = page.getByRole("region", { name: "Email" });
  assert.deepEqual(await texts(page, ".undelivered .notice.failed"), [
    "Their link was not sent: the mail server refused the address (550).",
  ]);
  assert.match((await texts(page, ".links li")).join(), /^Cy [^,]*$/);
  await page.getByText("1 member has yet to join").waitFor();
  await assertAccessible(page);
  const { code } = await smtp.nth(1, "ana@example.org");
  assert.ok(
    !(await page.evaluate("JSON.stringify(localStorage) + document.body.innerHTML")).includes(code),
  );

  await press(report, "Change the address");
  await report.getByLabel("Their address").fill("bo@example.org");
  await press(report, "Change it");
  await report.getByText("Everything has been sent").waitFor();
  await smtp.nth(1, "bo@example.org");

  await page.getByText("Add members from a list").click();
  await page.getByLabel("Member list").fill("Name,Email\nDi,di@example.org\nÉd,éd@example.org");
  await press(page, "Invite them");
  await page
    .getByRole("alert")
    .getByText(/Éd.*ASCII/)
    .waitFor();
  smtp.onConnect = () => Promise.reject(refusal(421));
  await page.getByLabel("Member list").fill("Name,Email\nDi,di@example.org");
  await press(page, "Invite them");
  await report.getByText(/All mail is waiting, because .*\(421\)/).waitFor();
  smtp.onConnect = undefined;
  await report.getByText("The host writes to 3 members. Everything has been sent.").waitFor();
});

test("a member joins by the mailed link, and on another device has a new one sent", async (t) => {
  const room = await createRoom(host, {
    creation_key: MAIL_KEY,
    config: { visibility: "private" },
  });
  await room.inviteMany([{ name: "Flo", email: "flo@example.org" }]);
  const { link } = await smtp.nth(1, "flo@example.org");
  const lost = await visit(t, browser, link);
  await press(lost, "Join");
  await lost.getByText("You are Flo").waitFor();

  for (const [n, url] of [link, `${host.url}/room/${room.slug}`].entries()) {
    const page = await visit(t, browser, url);
    await page.getByText("need a new link").click();
    await page.getByLabel("Your email address").fill("flo@example.org");
    await press(page, "Send me a new link");
    await page.getByText("a link is on its way").waitFor();
    await assertAccessible(page);
    await page.goto((await smtp.nth(n + 2, "flo@example.org")).link);
    await page.getByText("The seat moves to this browser").waitFor();
    await press(page, "Join");
    await page.getByText("You are Flo").waitFor();
  }
  await lost.getByText("has moved to another browser").waitFor();
});

test("a recipient stops mail on the page that each message links to", async (t) => {
  const room = await createRoom(host, { creation_key: MAIL_KEY });
  const { invite } = (await room.inviteMany([{ name: "Gus", email: "gus@example.org" }]))
    .members[0];
  const { stopLink, stopToken } = await smtp.nth(1, "gus@example.org");
  const page = await visit(t, browser, stopLink);
  await press(page, "Stop all mail");
  await page.getByText("sends you no mail").waitFor();
  await assertAccessible(page);
  await room.renewLink(invite);
  await eventually(async () =>
    /stopped/.test((await room.listMail()).recipients[0].messages.at(-1).error),
  );

  await page.reload();
  await press(page, "Send me mail again");
  await page.getByRole("button", { name: "Stop all mail" }).waitFor();
  await room.renewLink(invite);
  await smtp.nth(2, "gus@example.org");
  assert.ok(page.requests.every((it) => !it.url().split("#")[0].includes(stopToken)));
  await page.goto(stopLink.slice(0, -5));
  await page.getByRole("alert").getByText("not one that the host sent").waitFor();
});
