// Finds the repository that gh itself would work on. gh cannot be asked, since it would send a POST to find out.

import { runChild } from "../platform/child-process.js";
import type { Context } from "../platform/context.js";
import { hasCode } from "../platform/errors.js";
import { git } from "../platform/git.js";
import { environment } from "../platform/invocation.js";
import { runGh } from "./gh-client.js";

interface Repository {
  host: string;
  name: string;
}

/** The names of remotes that gh prefers, the best last. */
const preferred = ["origin", "github", "upstream"];
const enterpriseAdvice = "for GitHub Enterprise, run `gh auth login` or set GH_HOST";
const sshTimeoutMs = 10_000;

/** GH_REPO comes first. Then comes `remote` if it is given, and otherwise gh's default or its preferred remote. */
export async function findGitHubRepository(
  folder: string,
  remote: string | undefined,
  context: Context,
): Promise<Repository> {
  const { GH_REPO: given, GH_HOST: ownHost } = environment();
  if (given) {
    const found = parseRepository(given, ownHost || "github.com");
    if (found && (await isGitHub(found.host, folder, context))) return found;
    throw new Error(`GH_REPO is not a repository on github.com; ${enterpriseAdvice}`);
  }
  const all = await remotesOf(folder, context);
  const remotes = all.filter(({ name }) => remote === undefined || name === remote);
  if (remotes.length === 0)
    throw new Error(
      `the project has no git remote${remote ? ` named ${remote}` : ""}; add one, or set GH_REPO`,
    );
  const usable: (Repository & { chosen: string | undefined })[] = [];
  for (const { urls, chosen } of remotes) {
    const url = urls.find((one) => parseRepository(one, "")?.host) ?? "";
    const found = parseRepository(url, "");
    if (!found) continue;
    const isSsh = /^((git\+)?ssh:\/\/|[^/]*:(?!\/\/))/.test(url);
    const host = isSsh ? await hostBehind(found.host, context) : found.host;
    if (await isGitHub(host, folder, context)) usable.push({ ...found, host, chosen });
  }
  const onOwnHost = usable.filter(({ host }) => host === ownHost?.toLowerCase());
  const candidates = onOwnHost.length > 0 ? onOwnHost : usable;
  const best = candidates.find(({ chosen }) => chosen) ?? candidates[0];
  if (!best) {
    const subject = remote ? `the remote ${remote} is not` : "no git remote is";
    throw new Error(`${subject} a repository on github.com; ${enterpriseAdvice}`);
  }
  // `gh repo set-default` writes "base" for a remote's own repository, or else the name of another one.
  const other = remote === undefined ? parseRepository(best.chosen ?? "", "") : undefined;
  return { host: best.host, name: (other ?? best).name };
}

/** The remotes in gh's order, with the addresses that `insteadOf` gives them. */
async function remotesOf(
  folder: string,
  { signal }: Context,
): Promise<{ name: string; urls: string[]; chosen: string | undefined }[]> {
  const ask = async (...args: string[]) => (await git(args, { cwd: folder, signal })).stdout;
  const urls = new Map<string, string[]>();
  for (const [, name = "", url = ""] of (await ask("remote", "-v")).matchAll(
    /^(\S+)\t(.+) \((?:fetch|push)\)/gm,
  ))
    urls.set(name, [...(urls.get(name) ?? []), url]);
  const defaults = await ask("config", "--get-regexp", String.raw`^remote\..*\.gh-resolved$`);
  const chosen = new Map(
    [...defaults.matchAll(/^remote\.(\S+)\.gh-resolved (.+)/gm)].map(([, name, value]) => [name, value]),
  );
  const rank = (name: string) => preferred.indexOf(name.toLowerCase());
  return [...urls]
    .map(([name, own]) => ({ name, urls: own, chosen: chosen.get(name) }))
    .toSorted((left, right) => rank(right.name) - rank(left.name));
}

function parseRepository(address: string, defaultHost: string): Repository | undefined {
  const [, host = defaultHost, name] =
    /^(?:[\w+]+:\/\/)?(?:[^/]*@)?(?:(\w[\w.-]*)(?::\d+)?(?::\/?|\/))?(\w[\w-]*\/(?!\.+\/?$)[\w.-]+?)(?:\.git)?\/?$/.exec(
      address,
    ) ?? [];
  return name === undefined ? undefined : { host: plainHost(host), name };
}

function plainHost(host: string): string {
  return host.toLowerCase().replace(/^(ssh|www)\.(?=github\.com$)/, "");
}

/** The host that an alias in the user's SSH settings stands for. `ssh -G` only prints settings. */
async function hostBehind(alias: string, { signal }: Context): Promise<string> {
  if (alias === "github.com" || alias === environment().GH_HOST?.toLowerCase()) return alias;
  let settings = "";
  try {
    const onStdout = (chunk: Buffer) => (settings += chunk.toString());
    await runChild(["ssh", "-G", alias], { env: environment(), signal, timeoutMs: sshTimeoutMs, onStdout });
  } catch (error) {
    if (!hasCode(error, "ENOENT")) throw error;
  }
  return plainHost(/^hostname (\w[\w.-]*)\r?$/m.exec(settings)?.[1] ?? alias);
}

/** Only a host that the user has named counts, since gh would send its enterprise token to any other. */
async function isGitHub(host: string, folder: string, context: Context): Promise<boolean> {
  if (host === "github.com" || host === environment().GH_HOST?.toLowerCase()) return true;
  const { exitCode, stdout } = await runGh(["config", "get", "--host", host, "user"], folder, context);
  return exitCode === 0 && stdout.trim() !== "";
}
