// The network by which the Worker reaches its mail server. It is apart from the one for webhooks and
// issuers, so a mail server at a private address opens nothing to a URL that a user chose.

import { lookup } from "node:dns/promises";
import { readFileSync } from "node:fs";
import { isIP } from "node:net";
import { errorMessage, UserError } from "./errors.js";

/**
 * Undefined without a mail server, and for a URL that the Worker will refuse.
 * @param {Record<string, string>} settings
 * @param {string} [certificateFile] Certificates to trust in place of the usual authorities.
 * @returns {Promise<import("./workerd-config.js").Network | undefined>}
 */
export async function mailNetwork({ QUORATE_SMTP_URL: url = "" }, certificateFile) {
  const host = URL.canParse(url) && new URL(url).hostname.replace(/^\[|\]$/g, "");
  if (!host) return undefined;
  const found = await lookup(host, { all: true }).catch((error) => {
    console.error(`The mail server's name has no address now (${error.code}).`);
    return [];
  });
  const allow = found.map(({ address, family }) => `${address}/${family === 4 ? 32 : 128}`);
  // A provider's addresses change, and the Worker can reach public ones anyway.
  if (!isIP(host) && host !== "localhost") allow.push("public");
  const certificates = certificateFile ? certificatesIn(certificateFile) : undefined;
  return { name: "MAIL_NETWORK", allow, certificates };
}

/** @param {string} file */
function certificatesIn(file) {
  try {
    const pem = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;
    const certificates = readFileSync(file, "utf8").match(pem);
    if (!certificates) throw new Error("it holds no PEM certificate");
    return certificates;
  } catch (error) {
    throw new UserError(`bad setting QUORATE_SMTP_CA_FILE: ${errorMessage(error)}`);
  }
}
