import { type Checkout, pathInFolder, pathspecsOf, records, withoutNetwork } from "./checkout.js";
import { SkillpmError } from "./errors.js";
import { type GitResult, git } from "./git.js";

/** The mode "0" takes a path out of the index. */
export interface IndexEntry {
  gitPath: string;
  mode: string;
  id: string;
}

/** The two letters that `git status` has for each changed or untracked file, by its composed path in the folder. */
export async function changedFiles(
  checkout: Checkout,
  paths: readonly string[],
): Promise<Map<string, string>> {
  const args = [
    "--no-optional-locks",
    "status",
    "--porcelain",
    "-z",
    "--no-renames",
    "--untracked-files=all",
  ];
  const result = await run(checkout, [...args, "--ignore-submodules", "--", ...pathspecsOf(checkout, paths)]);
  return new Map(
    records(result).map((record) => [pathInFolder(checkout, record.slice(3)), record.slice(0, 2)]),
  );
}

/** Writes the folder's files to git's objects byte for byte, and gives their ids. */
export async function storeFiles(checkout: Checkout, paths: readonly string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const input = paths.map((path) => `./${checkout.prefix}${path}\n`).join("");
  return (await run(checkout, ["hash-object", "-w", "--no-filters", "--stdin-paths"], input)).stdout.split(
    "\n",
  );
}

export async function enterInIndex(checkout: Checkout, entries: readonly IndexEntry[]): Promise<void> {
  const input = entries.map(({ mode, id, gitPath }) => `${mode} ${id}\t${gitPath}\0`).join("");
  if (input !== "") await run(checkout, ["update-index", "-z", "--index-info"], input);
}

/** Tells git that the conflicts in these files are resolved. */
export async function markResolved(checkout: Checkout, paths: readonly string[]): Promise<void> {
  await run(checkout, ["update-index", "--", ...paths.map((path) => checkout.prefix + path)]);
}

export function indexFailure(reason: string): SkillpmError {
  return new SkillpmError("io", reason, "Run `git status` to see what is wrong.");
}

/** Filters are turned off, since a project can arrive with a `.git` folder whose settings name any program. */
async function run({ root, filters }: Checkout, args: readonly string[], input?: string): Promise<GitResult> {
  if (filters.some((name) => name.includes("="))) throw indexFailure('A filter of git has "=" in its name.');
  const config = filters.flatMap((name) =>
    ["clean", "process", "required"].map((key) => [`filter.${name}.${key}`, ""] as const),
  );
  const result = await git(args, { cwd: root, input, config, env: withoutNetwork });
  if (result.failure !== undefined) throw indexFailure(result.failure);
  return result;
}
