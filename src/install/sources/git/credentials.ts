// How the user name and password of an address reach git. Other users can read a command line, so they go in
// the environment.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { unescape as percentDecoded } from "node:querystring";
import { ifExists } from "../../../platform/files.js";
import type { GitOptions, GitResult } from "../../../platform/git.js";
import { environment } from "../../../platform/invocation.js";
import type { SourceSpec } from "../spec/type.js";

export type Login = Pick<GitOptions, "config" | "env">;

/** This file in a cache holds the account that the user's helper was asked for, as a clone's address would. */
const accountFile = "skillpm-account";

const refusal =
  /Authentication failed|could not read (Username|Password)|returned error: 40[13]|repository '.*' not found/;

/**
 * Calls `talk` with each way to log in, until the server takes one. A name without a password may be a token, which
 * git sends as it is, or an account, whose password git then asks the user's helpers for.
 */
export async function withLogin(
  { url, secretUrl, account }: Pick<SourceSpec, "url" | "secretUrl" | "account">,
  folder: string,
  talk: (login: Login) => Promise<GitResult>,
  askHelpers: (login: Login) => Promise<GitResult>,
): Promise<GitResult> {
  const typed = secretUrl === undefined ? undefined : new URL(secretUrl);
  const name = typed ? percentDecoded(typed.username) : account;
  if (typed?.password) return talk(asTyped(url, name ?? "", percentDecoded(typed.password)));
  const file = join(folder, accountFile);
  const known = ifExists(() => readFileSync(file, "utf8"));
  const isRefused = ({ failure }: GitResult) => refusal.test(failure ?? "");
  if (name === undefined) {
    const result = await talk(known === undefined ? {} : asAccount(url, known));
    return known !== undefined && isRefused(result) ? talk({}) : result;
  }
  if (typed && name !== known) {
    const result = await talk(asTyped(url, name, ""));
    if (!isRefused(result)) return result;
  }
  const result = await talk(asAccount(url, name));
  if (result.failure || name === known) return result;
  // The name is kept only if a helper has a password under it, which shows that it is not itself the secret.
  const { stdout } = await askHelpers(asAccount(url, name));
  if (stdout.split(/\r?\n/).includes(`username=${name}`)) writeFileSync(file, name, { mode: 0o600 });
  return result;
}

/** The helper answers only for the address's own origin, and so a redirect does not get the credentials. */
function asTyped(url: string, name: string, password: string): Login {
  const key = `credential.${new URL(url).origin}.helper`;
  const helper = `!f() { printf 'username=%s\\npassword=%s\\n' "$SKILLPM_GIT_USER" "$SKILLPM_GIT_SECRET"; }; f`;
  return {
    config: [
      [key, ""],
      [key, helper],
    ],
    env: { SKILLPM_GIT_USER: name, SKILLPM_GIT_SECRET: password },
  };
}

function asAccount(url: string, name: string): Login {
  const index = Number(environment().GIT_CONFIG_COUNT) || 0;
  return {
    env: {
      GIT_CONFIG_COUNT: String(index + 1),
      [`GIT_CONFIG_KEY_${index}`]: `credential.${new URL(url).origin}.username`,
      [`GIT_CONFIG_VALUE_${index}`]: name,
    },
  };
}
