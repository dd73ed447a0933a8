import type { Context } from "../platform/context.js";
import { git } from "../platform/git.js";
import type { ProviderOffer } from "./types.js";

/**
 * Probes the local checkout. That proves that the repository can be read here, and nothing about any server.
 */
export async function probeGit(folder: string, { signal }: Context): Promise<ProviderOffer> {
  const ask = (...args: string[]) => git(args, { cwd: folder, signal });
  const { failure } = await ask("rev-parse", "--git-dir");
  if (failure)
    throw new Error(
      `${folder} is not in a git repository that can be read; run \`git init\`, or use a clone`,
    );
  const isShallow = (await ask("rev-parse", "--is-shallow-repository")).stdout.trim() === "true";
  const first = isShallow
    ? undefined
    : await ask("rev-list", "--max-parents=0", "--first-parent", "HEAD", "--");
  return {
    host: "local",
    repositoryId: first?.stdout.trim() || null,
    version: /\d\S*/.exec((await ask("--version")).stdout)?.[0],
    capabilities: ["repo.read"],
    constraints: isShallow
      ? ["the clone is shallow, so its first commit, which identifies it, is unknown"]
      : [],
  };
}
