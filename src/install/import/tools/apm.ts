// APM's lockfile has the commit of each package, and the files that APM made of it. The skills among those are imported.

import { join, posix } from "node:path";
import { checkForeign, readText } from "../../../manifest/documents.js";
import { invalidFile, isRecord } from "../../../manifest/json.js";
import { limits } from "../../../manifest/limits.js";
import { skillFileName } from "../../../manifest/names.js";
import type { ForeignDocument } from "../../../manifest/schemas/index.js";
import type { Scope } from "../../../manifest/scope.js";
import { yamlLibrary } from "../../../manifest/yaml.js";
import { assertDefined, groupBy } from "../../../platform/collections.js";
import { firstFew } from "../../../platform/errors.js";
import { lstatIfExists, realPathOf } from "../../../platform/files.js";
import { examineFile } from "../../../platform/hash.js";
import { homeFolder } from "../../../platform/invocation.js";
import { type Forms, formsReader } from "../../../platform/line-ends.js";
import { readHead } from "../../../platform/tree.js";
import { isCommitId } from "../../sources/spec/git.js";
import { joinPaths } from "../../sources/spec/type.js";
import { hashesOf } from "../copies.js";
import {
  type Content,
  type FileChange,
  type ForeignPackage,
  folderSpec,
  newerRecord,
  type Origin,
  packageName,
  repositorySpec,
  type Tool,
  unusable,
} from "../record.js";

type Dependency = NonNullable<ForeignDocument<"apmLock">["dependencies"]>[number];

/** The hash of each file of one copy of a skill, as APM wrote it. An old lockfile has none. */
type Deployed = ReadonlyMap<string, string>;

const newest = 2;

/** A deployed path in a skills folder: the copy's folder, the skill's name, and the path in the skill. */
const inSkill = /^((?:\.?\w[\w.-]*\/){1,3}?skills\/(\w[^/\\]*))(?:\/(.*))?$/;

export const apm: Tool = {
  id: "apm",
  title: "APM",
  keeps: (scope) => join(folderOf(scope), "apm.lock.yaml"),
  read(scope) {
    const lockfile = readLockfile(folderOf(scope));
    if (!lockfile) return undefined;
    const dependencies = (lockfile.dependencies ?? []).filter(({ local_path }) => local_path !== ".");
    const servers = [...(lockfile.mcp_servers ?? []), ...(lockfile.lsp_servers ?? [])];
    return {
      packages: dependencies.flatMap((dependency) => skillsOf(dependency, scope)),
      leftOut: [
        ...dependencies.flatMap(restOf),
        ...(servers.length > 0 ? [`These servers stay with APM: ${servers.join(", ")}.`] : []),
      ],
    };
  },
};

function folderOf(scope: Scope): string {
  return scope.global ? join(homeFolder(), ".apm") : scope.root;
}

function readLockfile(folder: string): ForeignDocument<"apmLock"> | undefined {
  const path = ["apm.lock.yaml", "apm.lock"].map((name) => join(folder, name)).find(lstatIfExists);
  const text = path === undefined ? undefined : readText(path, path, limits.signatureBytes);
  if (path === undefined || text === undefined) return undefined;
  let value: unknown;
  try {
    // A ref such as 1.10 must stay text. The parser's check for a repeated key would take quadratic time.
    value = yamlLibrary().parse(text, {
      schema: "failsafe",
      customTags: ["null", "bool"],
      logLevel: "error",
      uniqueKeys: false,
    });
  } catch {
    // The parser's message quotes the file, which may hold a server's secrets.
    throw invalidFile(path, " is not valid YAML", "It must be corrected where it was made.");
  }
  const version = Number(isRecord(value) ? value.lockfile_version : 1);
  if (version > newest) throw newerRecord(path, version, newest);
  return checkForeign("apmLock", value, path);
}

function labelOf({ repo_url, virtual_path, local_path }: Dependency): string {
  return local_path ?? [repo_url, ...(virtual_path ? [virtual_path] : [])].join("/");
}

/** Whether the package is one skill, which APM names after the package's folder. */
function isOneSkill({ package_type }: Dependency): boolean {
  return package_type === "claude_skill" || package_type === "hybrid";
}

/** The names of the skills of a package for which the lockfile lists no files, as before its first install. */
function undeployedSkills(dependency: Dependency): readonly string[] {
  if (dependency.deployed_files?.length) return [];
  return isOneSkill(dependency) ? [posix.basename(labelOf(dependency))] : (dependency.skill_subset ?? []);
}

function restOf(dependency: Dependency): string[] {
  const { deployed_files: files, package_type: type } = dependency;
  const rest = (files ?? []).filter((path) => !inSkill.test(path));
  if (rest.length > 0)
    return [
      `Only skills are imported from ${labelOf(dependency)}. These stay with APM: ${firstFew(rest, 3).join(", ")}.`,
    ];
  // A package that only gathers others deploys nothing, and lacks nothing.
  return files?.length || type === "apm_package" || undeployedSkills(dependency).length > 0
    ? []
    : [`${labelOf(dependency)} stays with APM, since its lockfile lists no skill of it.`];
}

function skillsOf(dependency: Dependency, scope: Scope): ForeignPackage[] {
  const base = scope.global ? homeFolder() : scope.root;
  const copies = new Map<string, { name: string; deployed: Map<string, string> }>();
  for (const written of dependency.deployed_files ?? []) {
    const [, folder, name, path] = inSkill.exec(written) ?? [];
    if (folder === undefined || name === undefined) continue;
    if (!copies.has(folder)) copies.set(folder, { name, deployed: new Map() });
    const hash = dependency.deployed_file_hashes?.[written];
    if (path && hash) copies.get(folder)?.deployed.set(path, hash.replace("sha256:", ""));
  }
  const byName = groupBy(copies, ([, { name }]) => name);
  return [...byName.keys(), ...undeployedSkills(dependency)].map((name) => {
    const own = byName.get(name) ?? [];
    const deployed = new Map(own.map(([folder, copy]) => [realPathOf(join(base, folder)), copy.deployed]));
    return {
      name: packageName(posix.basename(name)),
      kind: "skill",
      copies: [...deployed.keys()].filter((folder) => lstatIfExists(folder)?.isDirectory()),
      origin: () => originOf(dependency, name, own[0]?.[1].deployed, scope),
      explains: (change) => explains(change, deployed.get(change.copy)),
    };
  });
}

function originOf(
  dependency: Dependency,
  name: string,
  deployed: Deployed | undefined,
  scope: Scope,
): Origin {
  const { source, resolved_commit: commit, resolved_ref: written, constraint } = dependency;
  const base = assertDefined(joinPaths(dependency.virtual_path ?? "."));
  const isItself =
    isOneSkill(dependency) && packageName(posix.basename(labelOf(dependency))) === packageName(name);
  const folders = (
    isItself ? ["."] : [`skills/${name}`, `.apm/skills/${name}`, ...(isOneSkill(dependency) ? ["."] : [])]
  ).flatMap((folder) => joinPaths(base, folder) ?? []);
  const folder = dependency.anchored_local_path ?? dependency.local_path;
  if (source === "local" && folder) {
    const spec = folderSpec(folder, undefined, scope);
    return { spec, folders, content: deployed?.size ? contentOfHashes(deployed) : undefined };
  }
  if (source)
    throw unusable(`source, "${labelOf(dependency)}" of type "${source}", is not one that skillpm reads`);
  if (!commit || !isCommitId(commit))
    throw unusable(`entry for ${labelOf(dependency)} has no full commit id`);
  const isCommit = written && /^[0-9a-f]{4,}$/i.test(written) && commit.startsWith(written.toLowerCase());
  const ref = constraint ? `semver:${constraint}` : isCommit ? commit : (written ?? undefined);
  return {
    spec: repositorySpec(addressOf(dependency), ref, undefined),
    folders,
    revision: commit,
    tag: constraint ? (dependency.resolved_tag ?? written ?? undefined) : undefined,
  };
}

function addressOf({ repo_url: path, host, port, registry_prefix: prefix, is_insecure }: Dependency): string {
  if (path.includes(":")) return path;
  const origin = `${is_insecure ? "http" : "https"}://${host ?? "github.com"}${port ? `:${port}` : ""}`;
  if (host === "dev.azure.com") return `${origin}/${path.replace(/[^/]*$/, "_git/$&")}`;
  if (host?.endsWith(".visualstudio.com")) return `${origin}/${path.replace(/^[^/]*\/(.*\/)/, "$1_git/")}`;
  return [origin, ...(prefix ? [prefix] : []), path].join("/");
}

/** A folder has no commit. Its files must have the recorded hashes, but for those whose links APM may have rewritten. */
function contentOfHashes(deployed: Deployed): Content {
  return {
    async isIn({ tree }, folder) {
      const files = [...deployed.keys()].map((path) => ({ path, from: posix.join(folder, path) }));
      if (!deployed.has(skillFileName) || files.some(({ from }) => tree.entries.get(from) !== "file"))
        return false;
      const hashes = await hashesOf(tree, files);
      for (const { path, from } of files) {
        if (hashes.get(path.normalize()) === deployed.get(path)) continue;
        if (!path.endsWith(".md") || !(await readHead(tree, from, limits.packageBytes)).includes("](../"))
          return false;
      }
      return true;
    },
  };
}

/** APM leaves out links, and rewrites Markdown. Such a file is its doing if it is as the lockfile says that APM left it. */
function explains({ kind, path, copy }: FileChange, deployed: Deployed | undefined): boolean {
  if (kind === "file-missing") return deployed !== undefined && deployed.size > 0 && !deployed.has(path);
  if (!path.endsWith(".md") || !deployed?.has(path) || !lstatIfExists(join(copy, path))?.isFile())
    return false;
  let forms: Forms | undefined;
  examineFile(
    join(copy, path),
    formsReader((read) => (forms = read)),
  );
  return [forms?.asIs.hash, forms?.lf.hash].includes(deployed.get(path));
}
