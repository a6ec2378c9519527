// Mail servers that refuse, fail, hang or cannot be trusted, and the host's own limits.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { eventually } from "../support/async.js";
import { startHost } from "../support/host.js";
import { startIssuer } from "../support/loopback.js";
import { startMeteredHost } from "../support/metered/start.js";
import { admit, createRoom } from "../support/seats.js";
import { MAIL_KEY, refusal, SMTP_PASSWORD, startSmtp } from "../support/smtp.js";

const never = () => new Promise(() => {});
const email = (name) => `${name}@members.example`;

async function start(t, options, env = () => ({})) {
  const smtp = await startSmtp(options);
  t.after(smtp.stop);
  const host = await startHost({ env: { ...smtp.env, ...env(smtp) } });
  t.after(async () => {
    await host.stop();
    assert.ok(
      ![SMTP_PASSWORD, "members.example", "pl_"].some((it) => host.log().includes(it)),
      host.log(),
    );
    assert.doesNotMatch(host.log(), /Uncaught/);
  });
  return { smtp, host };
}

async function invite(host, ...names) {
  const room = await createRoom(host, { creation_key: MAIL_KEY });
  await room.inviteMany(names.map((name) => ({ name, email: email(name) })));
  return room;
}

const delayOf = (room) => eventually(async () => (await room.listMail()).delay?.error);
/** Each recipient's link, once it has been sent or has met a failure. */
const firstAttempts = (room) =>
  eventually(async () => {
    const links = (await room.listMail()).recipients.map((it) => it.messages[0]);
    return links.every((it) => it.status === "sent" || it.error) && links;
  });

describe("a mail server", { concurrency: 3 }, () => {
  test("that refuses or defers some messages gets the rest, and its words reach nobody", async (t) => {
    const { smtp, host } = await start(t, { secure: false, authMethods: ["LOGIN"] });
    smtp.onAddress = (to) => {
      if (to === email("gone")) throw refusal(550, `No ${to} here`);
      if (to === email("busy")) throw refusal(451);
    };
    smtp.onMessage = ({ recipients, link }) => {
      if (recipients[0] === email("spam")) throw refusal(554, `${link} is listed`);
    };
    const room = await invite(host, "gone", "busy", "spam", "fine");
    assert.deepEqual(
      (await firstAttempts(room)).map((it) => [it.status, it.error]),
      [
        ["failed", "the mail server refused the address (550)"],
        ["queued", "the mail server refused the address (451)"],
        ["failed", "the mail server refused the message (554)"],
        ["sent", null],
      ],
    );
    smtp.onAddress = undefined;
    assert.equal((await smtp.nth(1, email("busy"))).secure, true);
  });

  test("that hangs holds up no vote, and is tried again", async (t) => {
    const { smtp, host } = await start(t, {}, () => ({ QUORATE_SMTP_SECONDS: "2" }));
    smtp.onConnect = never;
    const room = await invite(host, "stuck", "next");
    await room.ask("Lunch?", { options: ["Soup", "Salad"] });
    await room.choose("Soup");
    assert.match(await delayOf(room), /did not answer in time/);
    smtp.onMessage = ({ recipients }) => recipients[0] === email("stuck") && never();
    smtp.onConnect = undefined;
    const [stuck, next] = await firstAttempts(room);
    assert.deepEqual([stuck.status, next.status], ["queued", "sent"]);
    assert.match(stuck.error, /did not answer in time/);
  });

  test("that fails is waited for, across a kill of the host", async (t) => {
    const { smtp, host } = await start(t);
    smtp.onConnect = () => Promise.reject(refusal(421));
    const room = await invite(host, "ana");
    assert.match(await delayOf(room), /refused to take mail from this host \(421\)/);
    await host.kill();
    smtp.onConnect = undefined;
    await host.restart();
    await admit(room, { invite: (await smtp.nth(1, email("ana"))).code });

    await smtp.stop();
    assert.match(await delayOf(await invite(host, "bo")), /connection to the mail server failed/);
  });

  for (const [which, options, env, why] of [
    ["nobody vouches for", {}, () => ({ QUORATE_SMTP_CA_FILE: "" }), /not trusted/],
    ["has another's certificate", { name: "other.example" }, undefined, /not trusted/],
    [
      "upgrades with another's certificate",
      { name: "other.example", secure: false },
      undefined,
      /not trusted/,
    ],
    [
      "offers no TLS",
      { secure: false, hideSTARTTLS: true, allowInsecureAuth: true },
      undefined,
      /does not offer TLS/,
    ],
  ]) {
    test(`that ${which} is sent neither the password nor a message`, async (t) => {
      const { smtp, host } = await start(t, options, env);
      assert.match(await delayOf(await invite(host, "ana")), why);
      assert.deepEqual([smtp.logins, smtp.received], [0, []]);
    });
  }

  test("that refuses the login is named to the organiser and in the log", async (t) => {
    const wrong = ({ port }) => ({ QUORATE_SMTP_URL: `smtps://rooms:wrong@localhost:${port}` });
    const { host } = await start(t, {}, wrong);
    assert.match(await delayOf(await invite(host, "ana")), /refused the host's login \(535\)/);
    await host.waitForLog(/refused the host's login/);
  });

  test("gets a long list whole, and no more in a day than the cap for all rooms", async (t) => {
    const { smtp, host } = await start(t, {}, () => ({ QUORATE_MAIL_PER_DAY: "61" }));
    const names = Array.from({ length: 60 }, (_, n) => `flat${n}`);
    await firstAttempts(await invite(host, ...names));
    assert.deepEqual(
      smtp.received.flatMap((it) => it.recipients),
      names.map(email),
    );
    await host.restart();
    assert.match(await delayOf(await invite(host, "last", "late")), /may send today/);
    assert.equal(smtp.received.length, 61);
  });

  test("that defers a message does not use up the cap", async (t) => {
    const { smtp, host } = await start(t, {}, () => ({ QUORATE_MAIL_PER_DAY: "1" }));
    smtp.onAddress = (to) => to === email("busy") && Promise.reject(refusal(451));
    const room = await invite(host, "busy", "fine");
    await smtp.nth(1, email("fine"));
    assert.match(await delayOf(await invite(host, "late")), /may send today/);
    assert.equal((await room.listMail()).recipients[0].messages[0].status, "queued");
  });

  test("on loopback opens that address to nothing else", async (t) => {
    const { host } = await start(t);
    const issuer = await startIssuer();
    t.after(issuer.stop);
    await assert.rejects(createRoom(host, { mandate: await issuer.issue() }), {
      code: "mandate.issuer_refused",
    });
    const config = readFileSync(
      join(
        host.data,
        readdirSync(host.data, { recursive: true }).find((it) => it.endsWith(".capnp")),
      ),
      "utf8",
    );
    assert.match(config, /"internet", network = \(allow = \["public"\]/);
    assert.match(config, /"MAIL_NETWORK", network = \(allow = \[("(127.0.0.1\/32|::1\/128)",?)+\]/);
  });

  test("is reached by Cloudflare's own sockets where no launcher gives a network", async (t) => {
    const smtp = await startSmtp({ secure: false, authOptional: true });
    const { QUORATE_SMTP_CA_FILE: _, ...env } = smtp.env;
    const QUORATE_SMTP_URL = `smtp://127.0.0.1:${smtp.port}?tls=none`;
    const edge = await startMeteredHost({
      vars: { ...env, QUORATE_SMTP_URL, QUORATE_LOOPBACK_ORIGINS: "" },
    });
    t.after(() => edge.stop().finally(smtp.stop));
    await invite(edge, "ana");
    await smtp.nth(1, email("ana"));
  });

  test("that is only half set up stops the host, which does not repeat its password", async () => {
    const whole = {
      QUORATE_SMTP_URL: "smtps://rooms:hunter2@127.0.0.1:1",
      QUORATE_MAIL_FROM: "rooms@host.example",
      QUORATE_MAIL_KEYS: MAIL_KEY,
    };
    for (const [name, value] of [
      ["QUORATE_SMTP_URL", "imap://rooms:hunter2@127.0.0.1"],
      ["QUORATE_SMTP_URL", ""],
      ["QUORATE_MAIL_FROM", ""],
      ["QUORATE_MAIL_KEYS", ""],
      ["QUORATE_SMTP_CA_FILE", "missing.pem"],
    ]) {
      await assert.rejects(startHost({ env: { ...whole, [name]: value } }), ({ message }) => {
        assert.ok(message.includes(`bad setting ${name}`) && !message.includes("hunter2"), message);
        return true;
      });
    }
  });
});
