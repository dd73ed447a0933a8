// Hides the secrets in a file that `diff` shows. Both masks keep the file's lines.

import { posix } from "node:path";
import { environment } from "../platform/invocation.js";
import { maskCommand, namesSecret, withoutSecrets, withValuesHidden } from "../platform/secrets.js";

const keyBody = /-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?<value>(?:(?!-----END )[^])*)/dg;

/** For a stranger's text, which is read to learn what it would do. Nothing that could run is hidden. */
export function maskPublished(_path: string, text: string): string {
  const withoutKeys = text.replace(keyBody, (key) => key.replace(/[A-Za-z0-9+/]{40,}=*/g, "***"));
  return withoutKeys.split("\n").map(maskCommand).join("\n");
}

/** The names of files that exist to hold secrets. */
const secretFile = new RegExp(
  [
    /^\.env(rc|[._-].+)?$|\.env(\.\w+)?$|^\.dev\.vars/,
    /^[._]netrc$|^\.(npmrc|pypirc|pgpass|htpasswd|git-credentials)$/,
    /^id_(rsa|dsa|ecdsa|ed25519)(?!.*\.pub$)|\.(pem|key|p8|ppk|jwk|tfvars)$/,
    /(^|[._-])(secrets?|credentials?|tokens?|passwords?|api[_-]?keys?|auth|cookies)(\.(txt|json|ya?ml|toml|ini|conf|cfg))?$/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "i",
);
const keyFile = /^PuTTY-User-Key-File-\d: |^AGE-SECRET-KEY-|"kty"\s*:/m;

const named = /(?<![\w.-])(?<name>[\w.-]+)/.source;
/** A quoted value, the rest of a line that sets one thing, a YAML block, a word in a sentence, and a YAML list's flag. */
const settings = [
  `${named}(?=["']?[ \\t]*(?::=|=>|[:=]|(?<=--[\\w-]+) )[ \\t]*(?<quote>["'\`])(?<value>(?:\\\\.|(?!\\k<quote>).)+))`,
  `^[ \\t]*(?:[-*#] +|export +)?${named}(?=[ \\t]*[:=][ \\t]*(?<value>[^\\s"'\`{[|>].*))`,
  `^(?<indent>[ \\t]*)${named}(?=: *[|>][+-]?\\r?\\n(?<value>(?:\\k<indent>[ \\t].*\\r?\\n?)+))`,
  `${named}(?=(?:[:=] ?|(?<=--[\\w-]+) +)(?:(?:Bearer|Basic) +)?(?<value>[^\\s"'\`{[|>-][^\\s"'\`]{0,1000}))`,
  `- +(?<name>--[\\w-]+)(?=\\s+- +(?<value>[^\\s-].*))`,
].map((source) => new RegExp(source, "dgm"));
const addressUser = /:\/\/(?<value>[^\s/@:]*:[^\s/]+)@/dg;

/** For the user's own text. A needless `***` costs little here, and the output may be pasted anywhere. */
export function maskOwn(path: string, text: string): string {
  if (secretFile.test(posix.basename(path)) || keyFile.test(text))
    return text.replace(/^((?:export )?[A-Z_][A-Z0-9_]* *=(?!=*\r?$))?.+/gm, "$1***");
  const secrets = settings
    .flatMap((pattern) => [...text.matchAll(pattern)])
    .filter(
      ({ groups: { name = "", value = "" } = {} }) => namesSecret(name) && !/^\$\{?[A-Z_]+\}?$/.test(value),
    );
  const hidden = withValuesHidden(text, [
    ...secrets,
    ...text.matchAll(keyBody),
    ...text.matchAll(addressUser),
  ]);
  // A short value of a variable would turn up by chance, and one with a line break would move the lines.
  const variables = Object.entries(environment()).filter(([, value = ""]) => /^.{8,}$/.test(value));
  return withoutSecrets(maskCommand(hidden), Object.fromEntries(variables));
}
