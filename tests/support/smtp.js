// A real SMTP server on loopback, with TLS and a login, that can be made to misbehave.

import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import PostalMime from "postal-mime";
import { generate } from "selfsigned";
import { SMTPServer } from "smtp-server";
import { eventually } from "./async.js";
import { temporaryFolder } from "./host.js";

export const MAIL_KEY = "a key that may send mail";
export const SMTP_PASSWORD = "p@ss:w/rd";

export const refusal = (responseCode, text = "No") =>
  Object.assign(new Error(text), { responseCode });

/**
 * `env` has the settings of a host that uses it. Its hooks `onConnect()`, `onAddress(to)` and
 * `onMessage(mail)` may throw a `refusal`, or never resolve.
 * @param {object} [options] Those of `smtp-server`, such as `secure: false` for STARTTLS.
 */
export async function startSmtp({ name = "localhost", ...options } = {}) {
  const pems = await generate([{ name: "commonName", value: name }], {
    keyType: "ec",
    algorithm: "sha256",
    extensions: [{ name: "subjectAltName", altNames: [{ type: 2, value: name }] }],
  });
  const certificate = join(temporaryFolder(), "smtp.pem");
  writeFileSync(certificate, pems.cert);
  const answer = (work, done) => work().then(() => done(), done);
  const server = new SMTPServer({
    key: pems.private,
    cert: pems.cert,
    secure: true,
    closeTimeout: 1,
    disableReverseLookup: true,
    onConnect: (_session, done) => answer(async () => smtp.onConnect?.(), done),
    onAuth({ username, password }, _session, done) {
      smtp.logins++;
      done(password === SMTP_PASSWORD ? null : refusal(535), { user: username });
    },
    onRcptTo: ({ address }, _session, done) => answer(async () => smtp.onAddress?.(address), done),
    onData: (stream, { envelope, secure }, done) =>
      answer(async () => {
        const parsed = await PostalMime.parse(await buffer(stream));
        const [link, code] = parsed.text.match(/^http\S+#code=(\S+)$/m) ?? [];
        const [stopLink, stopToken] = parsed.text.match(/^http\S+#token=(\S+)$/m);
        const recipients = envelope.rcptTo.map((it) => it.address);
        const mail = { ...parsed, recipients, secure, link, code, stopLink, stopToken };
        await smtp.onMessage?.(mail);
        smtp.received.push(mail);
      }, done),
    ...options,
  });
  // A client that gives up, or distrusts the certificate, is what some tests are after.
  server.on("error", () => {});
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.server.address();
  const scheme = options.secure === false ? "smtp" : "smtps";
  const smtp = {
    port,
    logins: 0,
    received: [],
    env: {
      QUORATE_SMTP_URL: `${scheme}://rooms:${encodeURIComponent(SMTP_PASSWORD)}@localhost:${port}`,
      QUORATE_SMTP_CA_FILE: certificate,
      QUORATE_MAIL_FROM: "rooms@host.example",
      QUORATE_MAIL_KEYS: MAIL_KEY,
    },
    to: (address) => smtp.received.filter((it) => it.recipients.includes(address)),
    /** Resolves to an address's nth message, counting from 1. */
    nth: (n, address) => eventually(() => smtp.to(address)[n - 1]),
    stop: () => new Promise((resolve) => server.close(resolve)),
  };
  return smtp;
}
