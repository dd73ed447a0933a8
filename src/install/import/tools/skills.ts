// The lockfile of the `skills` command. It has a hash of each skill, and no commit.

import { dirname, join } from "node:path";
import { isLitter, skillFileName } from "../../../manifest/names.js";
import type { ForeignDocument } from "../../../manifest/schemas/index.js";
import type { Scope } from "../../../manifest/scope.js";
import { namesIn } from "../../../platform/files.js";
import { environment, homeFolder } from "../../../platform/invocation.js";
import { checkedRef } from "../../sources/spec/git.js";
import { isLocal, parseSource, typedSource } from "../../sources/spec/spec.js";
import { joinPaths, type SourceSpec } from "../../sources/spec/type.js";
import { type FileChange, newerRecord, packageName, readRecord, type Tool, unusable } from "../record.js";
import { contentOfHash } from "./skills-hash.js";

type Entry = ForeignDocument<"skillsLock">["skills"][string];

export const skills: Tool = {
  id: "skills",
  title: "npx skills",
  keeps: lockfileOf,
  read(scope) {
    const path = lockfileOf(scope);
    const lockfile = readRecord("skillsLock", path);
    if (!lockfile) return undefined;
    const newest = scope.global ? 3 : 1;
    if (lockfile.version > newest) throw newerRecord(path, lockfile.version, newest);
    return {
      packages: Object.entries(lockfile.skills).map(([written, entry]) => ({
        name: packageName(written),
        kind: "skill",
        copies: [],
        explains: isLeftOut,
        origin() {
          const spec = specOf(entry, { ...scope, cwd: dirname(path) });
          const hash = entry.computedHash ?? entry.skillFolderHash ?? "";
          return {
            spec,
            revision: spec.type === "npm" ? entry.version : undefined,
            content: contentOfHash(hash, entry.wellKnownDigest, scope),
          };
        },
      })),
    };
  },
};

function lockfileOf(scope: Scope): string {
  const state = environment().XDG_STATE_HOME;
  const userFolder = state ? join(state, "skills") : join(homeFolder(), ".agents");
  return scope.global ? join(userFolder, ".skill-lock.json") : join(scope.root, "skills-lock.json");
}

function specOf(entry: Entry, scope: Scope): SourceSpec {
  const { source, sourceType, sourceUrl = source, sourceBaseUrl = sourceUrl, ref, skillPath } = entry;
  const path = joinPaths(skillPath || undefined);
  if (sourceType === "local")
    return typedSource(isLocal({ url: source }) ? source : `./${source}`, path, scope);
  if (sourceType === "node_modules") return { ...parseSource(`npm:${source}`), path };
  if (sourceType === "well-known") return parseSource(`well-known:${sourceBaseUrl}`);
  const spec = ["github", "gitlab", "git"].includes(sourceType)
    ? parseSource(sourceType === "github" ? source : sourceUrl)
    : undefined;
  if (spec?.type !== "git")
    throw unusable(`source, "${source}" of type "${sourceType}", is not one that skillpm reads`);
  return { ...spec, ref: ref === undefined ? spec.ref : checkedRef(ref), path, maybeSite: false };
}

/** Whether the `skills` command leaves this file out when it copies a skill. */
function isLeftOut({ kind, path, pin, copy }: FileChange): boolean {
  if (kind !== "file-missing") return false;
  if (/(^|\/)(metadata\.json$|__pycache__\/|__pypackages__\/)/.test(path)) return true;
  // Of a skill at a repository's root it sometimes copies SKILL.md alone.
  return (
    pin.source.path === "." &&
    namesIn(copy)
      .filter((name) => !isLitter(name))
      .join() === skillFileName
  );
}
