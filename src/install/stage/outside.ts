// Finds what a staged package refers to in its source, outside its own folder. A path that the source does not have
// either is an example, or a file of the user's project, and so it is ignored.

import { existsSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { asText } from "../../manifest/json.js";
import { skillFileName } from "../../manifest/names.js";
import type { Scope } from "../../manifest/scope.js";
import { groupBy, lazy } from "../../platform/collections.js";
import { yieldIfDue } from "../../platform/context.js";
import { rethrowUnlessUserError } from "../../platform/errors.js";
import { homeFolder } from "../../platform/invocation.js";
import { isWithin } from "../../platform/paths.js";
import { findGitRoot } from "../../platform/work-tree.js";
import { bareExtension, discoverExtensions } from "../discover/extensions.js";
import { mainCopies } from "../discover/match.js";
import { foldersAbove } from "../discover/places.js";
import { discover, type Offer } from "../discover/skills.js";
import { describeSpec } from "../resolve/constraints.js";
import { folderAt } from "../sources/folder.js";
import type { Source, SourceContext } from "../sources/source.js";
import { isLocal } from "../sources/spec/spec.js";
import { cloneLine } from "../sources/submodules.js";
import { pathsIn, type Reference, referenceIn, textBytes } from "./references.js";
import type { StagedPackage } from "./stage.js";

/** How a missing file can be installed. `source` is written as the command line takes it. */
export type Remedy =
  | { kind: "skill"; source: string; name: string; path: string }
  /** The skill is looked for in the user's own folder for an agent, such as `~/.claude/skills`. */
  | { kind: "global"; source: string; folder: string; path: string }
  /** A larger package, in this folder, holds both the skill and the file. */
  | { kind: "whole"; source: string; folder: string; flags: readonly string[] }
  | { kind: "submodule"; line: string }
  | { kind: "none" };

export interface OutsideFile {
  /** The path as the package has it. */
  written: string;
  remedy: Remedy;
}

/** A reference, and the folders of the package that a relative one may start from. */
type Mention = Reference & { from: readonly string[] };

export async function withOutsideFiles(
  source: Source,
  packages: readonly StagedPackage[],
  context: SourceContext,
): Promise<StagedPackage[]> {
  const survey = surveyOf(source, context.scope);
  const checked: StagedPackage[] = [];
  for (const staged of packages) {
    await yieldIfDue(context.signal);
    const outside: OutsideFile[] = [];
    for (const mention of mentionsIn(staged)) {
      const remedy = await remedyFor(mention, staged, survey);
      if (remedy) outside.push({ written: mention.written, remedy });
    }
    checked.push({ ...staged, outside });
  }
  return checked;
}

/** A skill that names one of these usually means the file of the user's project. */
const developersNotes = /^(README|CHANGELOG|CONTRIBUTING|AGENTS|CLAUDE)\.md$/;

/** Reads each SKILL.md, and the Markdown files that it leads to. An agent reads no others. */
function mentionsIn({ folder, pin, facts }: StagedPackage): Mention[] {
  const files = new Set(pin.files.map(({ path }) => path));
  const roots = facts.extension?.skills.map(({ path }) => path) ?? ["."];
  const rootOf = new Map(roots.map((root) => [posix.join(root, skillFileName), root]));
  const mentions = new Map<string, Mention>();
  // A map's iterator also visits what is added on the way.
  for (const [file, root] of rootOf) {
    const from = [posix.dirname(file), root];
    for (const word of pathsIn(readFileSync(join(folder, file)).toString("utf8", 0, textBytes))) {
      const reference = referenceIn(word);
      const path = reference?.kind === "relative" ? reference.path : word.replace(/^\$?\{?\w+\}\//, "");
      const own = from.map((start) => posix.join(start, path)).find((one) => files.has(one));
      if (own?.endsWith(".md") && !developersNotes.test(own) && !rootOf.has(own)) rootOf.set(own, root);
      if (reference && (!own || reference.kind === "plugin"))
        mentions.set(`${from[0]} ${word}`, { ...reference, from });
    }
  }
  return [...mentions.values()];
}

type Survey = ReturnType<typeof surveyOf>;

/** What is known of the whole source. Each part is worked out only when a reference needs it. */
function surveyOf(source: Source, scope: Scope) {
  const within = (path: string | undefined): Source => ({ ...source, spec: { ...source.spec, path } });
  const { spec } = within(undefined);
  const orNone = (offers: Promise<Offer[]>) =>
    offers.catch((error: unknown) => {
      rethrowUnlessUserError(error);
      return [];
    });
  const usable = (offers: Offer[]) => offers.filter((one) => !one.problem && !one.nameProblem && !one.remote);
  return {
    source: within(undefined),
    scope,
    typed: isLocal(spec) ? folderAt(scope.root, spec.url) : describeSpec({ ...spec, refAndSkill: undefined }),
    skills: lazy(async () =>
      groupBy(mainCopies(usable(await orNone(discover(within(undefined))))), ({ name }) => name),
    ),
    extensions: lazy(async () =>
      groupBy(usable(await orNone(discoverExtensions(within(undefined)))), ({ path }) => path),
    ),
    isBareExtension: async (path: string) =>
      (await orNone(discoverExtensions(within(path)))).length === 0 &&
      usable(await bareExtension(within(path))).length > 0,
    /** A site lists its skills, but not their files. */
    has: async (path: string) =>
      !source.listing && "path" in (await (await source.index(["."])).follow(path)),
  };
}

/** Returns undefined if the reference is not to something that the source has and the package lacks. */
async function remedyFor(
  mention: Mention,
  staged: StagedPackage,
  survey: Survey,
): Promise<Remedy | undefined> {
  const {
    kind,
    source: { path: home },
  } = staged.pin;
  const path = mention.path.replace(/\/$/, "");
  if (mention.kind === "relative") {
    const targets = mention.from.map((start) => posix.join(start, path));
    // A path of nothing but `..` leads somewhere wherever it starts, so it proves nothing.
    if (posix.basename(path) === ".." || !targets[0]?.startsWith("../")) return undefined;
    for (const target of targets) {
      const [, name = "", rest = ""] = /^\.\.\/(?:\.\.\/skills\/)?([^/.][^/]*)\/?(.*)/.exec(target) ?? [];
      const sibling = kind === "skill" && name ? await siblingSkill(name, rest, survey) : undefined;
      const remedy = sibling ?? (await wholeWith(posix.join(home, target), staged, survey));
      if (remedy) return remedy;
    }
    return undefined;
  }
  // An extension is given its root, and holds the skills that it names.
  if (kind === "extension") return undefined;
  if (mention.kind === "plugin") {
    let found: Remedy | undefined;
    for (const root of foldersAbove(home)) {
      found = (await wholeWith(posix.join(root, path), staged, survey, root)) ?? found;
      if (found && found.kind !== "none") break;
    }
    return found;
  }
  const { name, folder, isInHome } = mention;
  const sibling = await siblingSkill(name, path, survey);
  if (!sibling || !isInHome || survey.scope.global) return sibling;
  // A bare folder is mostly advice on where to install, and a file that the skill has itself is a fallback.
  const isMissing =
    name !== staged.name &&
    path !== "" &&
    !existsSync(join(staged.folder, ...path.split("/"))) &&
    !existsSync(join(homeFolder(), folder, name));
  return isMissing ? { kind: "global", source: sibling.source, folder, path: sibling.path } : undefined;
}

async function siblingSkill(name: string, file: string, { source, typed, skills, has }: Survey) {
  const offer = (await skills()).get(name)?.find(({ visibility }) => visibility !== "nested");
  return offer && (source.listing || (await has(posix.join(offer.path, file))))
    ? ({ kind: "skill", source: typed, name, path: offer.path } as const)
    : undefined;
}

/** Finds the smallest package that holds both a package and its target. `root` is the only folder that would do. */
async function wholeWith(
  target: string,
  { pin }: StagedPackage,
  survey: Survey,
  root?: string,
): Promise<Remedy | undefined> {
  const { source, scope, typed } = survey;
  const home = pin.source.path;
  if (source.listing) return undefined;
  if (target.startsWith("../"))
    return source.spec.type === "folder" && isBeside(typed, target) ? { kind: "none" } : undefined;
  const { entries } = (await source.index(["."])).tree;
  const isInSubmodule = foldersAbove(target).some((folder) => entries.get(folder) === "submodule");
  if (!isInSubmodule && !(await survey.has(target))) return undefined;
  const holdsTarget = new Set(foldersAbove(target));
  for (const folder of pin.kind === "skill" ? foldersAbove(home) : []) {
    if (!holdsTarget.has(folder) || (root ?? folder) !== folder) continue;
    const isOuterSkill =
      root === undefined && folder !== home && entries.has(posix.join(folder, skillFileName));
    const flags =
      (await flagsForExtension(folder, home, survey)) ?? (isOuterSkill ? ["-s", folder] : undefined);
    if (!flags) continue;
    return isInSubmodule
      ? { kind: "submodule", line: cloneLine(source, flags, scope) }
      : { kind: "whole", source: typed, folder, flags };
  }
  return { kind: "none" };
}

/** A folder that is installed by itself may be part of a repository, whose other files it refers to. */
function isBeside(folder: string, target: string): boolean {
  const path = join(folder, target);
  return isWithin(findGitRoot(folder) ?? join(folder, "../.."), path) && existsSync(path);
}

/** The flags that select the extension in a folder, if there is one and it has the skill. */
async function flagsForExtension(
  folder: string,
  skill: string,
  survey: Survey,
): Promise<string[] | undefined> {
  const offers = (await survey.extensions()).get(folder);
  if (!offers) {
    const hasSkill = skill.startsWith(posix.join(folder, "skills/"));
    if (!hasSkill || !(await survey.isBareExtension(folder))) return undefined;
    return [...(folder === "." ? [] : ["--path", folder]), "-e", folder];
  }
  // Several entries of a marketplace may share one folder, each with a few of its skills.
  const offer = offers.find(({ entry }) =>
    [entry?.fields.skills ?? "."]
      .flat()
      .some((place) =>
        foldersAbove(skill).includes(posix.join(folder, asText(place), ".").replace(/\/$/, "")),
      ),
  );
  return offer && ["-e", offer.marketplace === undefined ? offer.path : offer.name];
}
