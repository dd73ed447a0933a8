import { checkForeign } from "../manifest/documents.js";
import { isRecord, parseJson } from "../manifest/json.js";
import type { ForeignDocument } from "../manifest/schemas/index.js";
import { readCapabilities, writeCapabilities } from "../manifest/vocabulary.js";
import { mapConcurrently } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { getFromGitHub, runGh } from "./gh-client.js";
import { findGitHubRepository } from "./gh-repository.js";
import { splitByProof } from "./registry.js";
import type { ProviderOffer } from "./types.js";

const oldestMajor = 2;

/**
 * For each capability, a request that needs the same permission. It is tried for tokens that do not list
 * their scopes.
 */
const trialReads: Record<(typeof readCapabilities)[number], string> = {
  "repo.read": "commits",
  "pr.read": "pulls",
  "review_thread.read": "pulls/comments",
  "actions.logs.read": "actions/runs",
};

/** What the installed gh, its token and the account's role prove about this project's repository. */
export async function probeGh(
  folder: string,
  remote: string | undefined,
  context: Context,
): Promise<ProviderOffer> {
  const version = /^gh version (\d\S*)/.exec((await runGh(["--version"], folder, context)).stdout)?.[1];
  if (!(Number.parseInt(version ?? "", 10) >= oldestMajor)) {
    throw new Error(`gh is version ${version ?? "unknown"}; install ${oldestMajor}.0 or later`);
  }
  const { host, name } = await findGitHubRepository(folder, remote, context);
  const get = (path: string) => getFromGitHub(host, path, folder, context);
  // An app's token gets 403 here, and may still read the repository.
  const user = await get("user");
  const answer = await get(`repos/${name}`);
  if (answer.status !== 200) {
    throw new Error(
      `${name} does not exist, or the token cannot see it (${answer.status}); check the remote and the token's access`,
    );
  }
  const repository = checkForeign("repository", parseJson(answer.body, name), name);
  const scopes = (answer.headers.get("x-oauth-scopes") ?? user.headers.get("x-oauth-scopes"))?.split(
    /\s*,\s*/,
  );
  const account = user.status === 200 ? parseJson(user.body, "user") : undefined;

  async function readProblem(capability: keyof typeof trialReads): Promise<string | undefined> {
    if (scopes) return repository.private === false || scopes.includes("repo") ? undefined : lacksScope;
    const { status } = await get(`repos/${name}/${trialReads[capability]}?per_page=1`);
    // 409 is what an empty repository answers.
    return status === 200 || status === 409
      ? undefined
      : `a trial read was refused (${status}); give the token that permission`;
  }
  const reads = await mapConcurrently(
    readCapabilities,
    4,
    async (capability) => [capability, await readProblem(capability)] as const,
  );
  const writeProblem = writeProblemOf(repository, scopes, name);
  const moved =
    repository.full_name !== undefined && repository.full_name.toLowerCase() !== name.toLowerCase();
  return {
    identity: isRecord(account) && typeof account.login === "string" ? account.login : null,
    host,
    repositoryId: String(repository.id),
    version,
    ...splitByProof([
      ...reads,
      ...writeCapabilities.map((capability) => [capability, writeProblem] as const),
    ]),
    constraints: [
      `only ${repository.full_name ?? name}${moved ? `, to which ${name} has moved` : ""}`,
      ...(writeProblem === undefined ? ["branch rules can still forbid a merge"] : []),
    ],
  };
}

const lacksScope = "the token lacks the repo scope; run `gh auth refresh --scopes repo`";

function writeProblemOf(
  repository: ForeignDocument<"repository">,
  scopes: readonly string[] | undefined,
  name: string,
): string | undefined {
  if (repository.archived || repository.disabled)
    return `${name} is ${repository.archived ? "archived" : "disabled"}, and so read-only`;
  // A token without scopes is fine-grained or an app's. `permissions` gives only the account's role, and not
  // what such a token is limited to.
  if (!scopes)
    return "a fine-grained or app token does not show its permissions, so no write can be proved; use `gh auth login`";
  if (repository.permissions?.push !== true)
    return `the account cannot write to ${name}; ask for write access`;
  return scopes.includes("repo") || (repository.private === false && scopes.includes("public_repo"))
    ? undefined
    : lacksScope;
}
