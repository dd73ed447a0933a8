import { dirname, join } from "node:path";
import { checkForeign, readText } from "../../manifest/documents.js";
import { parseJson } from "../../manifest/json.js";
import { nameProblem, normaliseName } from "../../manifest/names.js";
import type { ForeignDocument } from "../../manifest/schemas/index.js";
import type { Scope } from "../../manifest/scope.js";
import { SkillpmError } from "../../platform/errors.js";
import { environment, homeFolder } from "../../platform/invocation.js";
import { checkedRef } from "../sources/spec/git.js";
import { isLocal, parseSource, typedSource } from "../sources/spec/spec.js";
import type { SourceSpec } from "../sources/spec/type.js";
import { joinPaths } from "../sources/spec/type.js";

type Entry = ForeignDocument<"skillsLock">["skills"][string];

/** One skill in the lockfile of the `skills` command. */
export interface ForeignSkill {
  name: string;
  entry: Entry;
  /** Throws if the entry names no source that skillpm reads. */
  spec: () => SourceSpec;
}

export function readSkillsLock(scope: Scope): ForeignSkill[] {
  const state = environment().XDG_STATE_HOME;
  const userFolder = state ? join(state, "skills") : join(homeFolder(), ".agents");
  const path = scope.global ? join(userFolder, ".skill-lock.json") : join(scope.root, "skills-lock.json");
  const text = readText(path, path);
  if (text === undefined) {
    const hint = scope.global
      ? "Without -g, a project's skills are imported."
      : "Run it where that file is; -g imports your own skills.";
    throw new SkillpmError("source-unavailable", `There is no ${path} to import.`, hint);
  }
  const { version, skills } = checkForeign("skillsLock", parseJson(text, path), path);
  const newest = scope.global ? 3 : 1;
  if (version > newest) {
    throw new SkillpmError(
      "newer-format",
      `${path} has version ${version}, and this skillpm reads up to ${newest}.`,
      "Upgrade skillpm.",
    );
  }
  return Object.entries(skills).map(([written, entry]) => {
    const plain = normaliseName(written);
    // The `skills` command cannot have used this as a folder name either, so its odd characters become hyphens.
    const name = nameProblem(plain)
      ? normaliseName(plain.replace(/[^a-z0-9.]+/g, "-").replace(/^\.+|\.+$/g, ""))
      : plain;
    return { name, entry, spec: () => specOf(name, entry, { ...scope, cwd: dirname(path) }) };
  });
}

function specOf(name: string, entry: Entry, scope: Scope): SourceSpec {
  const { source, sourceType, sourceUrl = source, sourceBaseUrl = sourceUrl, ref, skillPath } = entry;
  const refuse = (problem: string) =>
    new SkillpmError("invalid-source", `Its ${problem}.`, "Install it by hand.");
  const problem = nameProblem(name);
  if (problem) throw refuse(`name ${problem}`);
  const path = joinPaths(skillPath || undefined);
  if (sourceType === "local")
    return typedSource(isLocal({ url: source }) ? source : `./${source}`, path, scope);
  if (sourceType === "node_modules") return { ...parseSource(`npm:${source}`), path };
  if (sourceType === "well-known") return parseSource(`well-known:${sourceBaseUrl}`);
  const spec = ["github", "gitlab", "git"].includes(sourceType)
    ? parseSource(sourceType === "github" ? source : sourceUrl)
    : undefined;
  if (spec?.type !== "git")
    throw refuse(`source, "${source}" of type "${sourceType}", is not one that skillpm reads`);
  return { ...spec, ref: ref === undefined ? spec.ref : checkedRef(ref), path, maybeSite: false };
}

/** Whether the `skills` command leaves this file out when it copies a skill. */
export function isLeftOutOfCopies(path: string): boolean {
  return /(^|\/)(metadata\.json$|__pycache__\/|__pypackages__\/)/.test(path);
}
