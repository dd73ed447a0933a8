// Tokens are made as a test runs, so that none lies in the repository.

import { createHash } from "node:crypto";

const upper = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const letters = upper + upper.toLowerCase();
const digits = "0123456789";
const base62 = letters + digits;
const base64url = `${base62}-_`;
const hex = `${digits}abcdef`;

/** Each issuer's form. `draw` gives random characters of an alphabet. */
const forms = {
  github: (draw) => `ghp_${draw(base62, 36)}`,
  "github fine-grained": (draw) => `github_pat_11${draw(base62, 20)}_${draw(base62, 59)}`,
  gitlab: (draw) => `glpat-${draw(base64url, 20)}`,
  npm: (draw) => `npm_${draw(base62, 36)}`,
  pypi(draw) {
    const id = [8, 4, 4, 4, 12].map((length) => draw(hex, length)).join("-");
    return `pypi-${Buffer.from(`\x02\x01\x08pypi.org\x02$${id}`).toString("base64url")}${draw(base64url, 100)}`;
  },
  aws: (draw) => `AKIA${draw(`${upper}234567`, 16)}`,
  google: (draw) => `AIzaSy${draw(base64url, 33)}`,
  "slack bot": (draw) => `xoxb-${draw(digits, 12)}-${draw(digits, 13)}-${draw(base62, 24)}`,
  "slack user": (draw) => `xoxp-${draw(digits, 12)}-${draw(digits, 12)}-${draw(digits, 13)}-${draw(hex, 32)}`,
  stripe: (draw) => `sk_live_51${draw(base62, 97)}`,
  anthropic: (draw) => `sk-ant-api03-${draw(base64url, 93)}AA`,
  openai: (draw) => `sk-proj-${draw(base64url, 156)}`,
  "hugging face": (draw) => `hf_${draw(letters, 34)}`,
  nvidia: (draw) => `nvapi-${draw(base64url, 64)}`,
};

export const tokenKinds = Object.keys(forms);

/** A token that looks as real as an issued one. The same seed gives the same token. */
export function randomToken(kind = "github", seed = 0) {
  let draws = 0;
  return forms[kind]((alphabet, length) => {
    const bytes = createHash("shake256", { outputLength: 2 * length })
      .update(`${kind} ${seed} ${draws++}`)
      .digest();
    return Array.from({ length }, (_, at) => alphabet[bytes.readUInt16BE(2 * at) % alphabet.length]).join("");
  });
}
