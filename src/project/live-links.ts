// The lockfile has no bytes for a live link. They are read from its folder whenever the project is opened, and from
// then on it has a pin like any other: its powers are inferred, approved and held against the policy in the one way.

import { posix } from "node:path";
import { sourceFolderOf, withFolder } from "../install/sources/folder.js";
import type { SourceContext } from "../install/sources/source.js";
import { parseSource } from "../install/sources/spec/spec.js";
import { writePackages } from "../install/stage/write-packages.js";
import { digestOf } from "../manifest/digest.js";
import { withoutEmpty } from "../manifest/json.js";
import { isLive } from "../manifest/lockfile.js";
import { normaliseName, skillFileName } from "../manifest/names.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { diskPath, scopePath } from "../manifest/scope.js";
import { isUnattended } from "../manifest/vocabulary.js";
import { assertDefined } from "../platform/collections.js";
import { rethrowUnlessUserError, SkillpmError } from "../platform/errors.js";
import { lstatIfExists } from "../platform/files.js";
import { quotedCommand } from "../platform/hints.js";
import { isWithin } from "../platform/paths.js";
import { isInRepository } from "../platform/work-tree.js";
import { powersOf } from "../provenance/powers.js";
import { asInspected, inspectFolder } from "./inspection.js";
import type { ProjectState } from "./state.js";
import { layerStates, stateWith } from "./state.js";

/**
 * One layer's state, with each live link as its folder is now. A broken one must not stop `remove` or `status`, so it
 * stays without files, and its error goes to `broken`.
 */
export async function withLinksRead(
  state: ProjectState,
  context: SourceContext,
  broken: Map<string, SkillpmError>,
): Promise<ProjectState> {
  const links = [...state.pins].filter(([, pin]) => isLive(pin));
  const pins = new Map(state.pins);
  for (const [name, pin] of links) {
    try {
      refuseBadLink(state, name, pin);
      pins.set(
        name,
        await readLink(
          name,
          pin,
          context,
          quotedCommand`remove ${state.file.isPersonal ? ["--personal", name] : name}`,
        ),
      );
    } catch (error) {
      rethrowUnlessUserError(error);
      if (error.code === "interrupted") throw error;
      broken.set(name, error);
    }
  }
  return stateWith(state, { pins });
}

/** The same state, with the links that `picks` chooses as their folders are now. It throws if one is broken. */
export async function withLinksReread(
  state: ProjectState,
  context: SourceContext,
  picks: (name: string, pin: Pin) => boolean,
): Promise<ProjectState> {
  const links = [...state.enabled].filter(
    ([name, pin]) => isLive(pin) && state.mayLink() && picks(name, pin),
  );
  if (links.length === 0) return state;
  const pins = new Map(state.pins);
  for (const [name, pin] of links) {
    refuseBadLink(layerStates(state)[state.personal?.names.has(name) ? "own" : "team"], name, pin);
    pins.set(name, await readLink(name, pin, context, "a command that does not bring the link back"));
  }
  return stateWith(state, { pins });
}

async function readLink(name: string, pin: Pin, context: SourceContext, removal: string): Promise<Pin> {
  const { url, path } = pin.source;
  const folder = sourceFolderOf(context.scope, url, path);
  const putBack = `Put it back, with \`git submodule update --init\` if it is in a submodule, or run ${removal}.`;
  if (!lstatIfExists(folder))
    throw new SkillpmError("source-unavailable", `${scopePath(context.scope, folder)} is gone.`, putBack);
  const [written] = await withFolder({ ...parseSource(url), url }, context, (source) =>
    writePackages(source, [{ name, path, request: pin.request }]),
  );
  const { files, besides } = assertDefined(written);
  if (pin.kind === "skill" ? !files.some((file) => file.path === skillFileName) : files.length === 0)
    throw new SkillpmError(
      `${pin.kind}-not-found`,
      `${scopePath(context.scope, folder)} holds no ${pin.kind}.`,
      putBack,
    );
  const read = { ...pin, digest: digestOf(files), files };
  const inspection = await inspectFolder(folder, name, read);
  const ownName = inspection.facts.skill?.name;
  if (pin.kind === "skill" && ownName && normaliseName(ownName) !== name) throw renamed(name, ownName);
  // Only an extension has powers in files that git can ignore without ignoring the package.
  if (pin.kind === "extension" && besides.length > 0) {
    const more = besides.map((from) => ({
      path: posix.relative(path, from),
      hash: "",
      mode: "644" as const,
    }));
    const seen = await inspectFolder(folder, name, { ...read, files: [...files, ...more] });
    const known = new Set(inspection.uses.map(({ detail }) => detail));
    const added = seen.uses.filter(({ power, detail }) => isUnattended(power) && !known.has(detail));
    if (added.length > 0)
      throw new SkillpmError(
        "approval-needed",
        `Files that git ignores give ${name} ${powersOf(added).join(", ")}, and no approval can cover those files.`,
        "Let git track them, or move them out of the folder.",
      );
  }
  return withoutEmpty({ ...asInspected(read, inspection), version: inspection.facts.version });
}

export function notLinkable(source: string): SkillpmError {
  return new SkillpmError(
    "usage",
    `Only a folder can be linked, and ${source} is none.`,
    "Clone or unpack it, and link that folder.",
  );
}

function renamed(name: string, written: string): SkillpmError {
  return new SkillpmError(
    "name-conflict",
    `The skill that is linked as ${name} calls itself "${written}", and a link cannot give it another name.`,
    `Write "name: ${name}" in its ${skillFileName}, or link it under its own name.`,
  );
}

/** Throws unless this layer may link the package. A lockfile comes with the repository, and may name any folder. */
export function refuseBadLink({ scope, file, skillRoots }: ProjectState, name: string, pin: Pin): void {
  if (pin.source.type !== "folder") throw notLinkable(pin.source.url);
  if (pin.renamed) throw renamed(name, pin.renamed.original.replace(/^name:\s*/, "").trim());
  const folder = sourceFolderOf(scope, pin.source.url, pin.source.path);
  if (!scope.global && !file.isPersonal && !isInRepository(scope.root, folder))
    throw new SkillpmError(
      "unsafe-path",
      `The team's link ${name} leads to ${folder}, which is outside the repository.`,
      `Run ${quotedCommand`remove ${name}`}, and link it again with --personal.`,
    );
  if (
    isWithin(folder, scope.root) ||
    skillRoots().some(({ path }) => isWithin(folder, diskPath(scope, path)))
  )
    throw new SkillpmError(
      "source-overlap",
      `${name} cannot be linked: ${folder} holds the agents' folders, so the link would lead to itself.`,
      "Move the package into a folder of its own, or install it without --link.",
    );
}
