import type { StagingContext } from "../../install/sources/source.js";
import { isLive, samePin } from "../../manifest/lockfile.js";
import { contentsOf } from "../../manifest/patches/contents.js";
import type { Pin } from "../../manifest/schemas/lockfile.js";
import { realFolderOf } from "../../manifest/scope.js";
import { installedFiles } from "../../manifest/transforms.js";
import { listedBriefly, SkillpmError } from "../../platform/errors.js";
import { quotedCommand } from "../../platform/hints.js";
import { openPackages } from "../../project/packages.js";
import { patchDisagreement } from "../../project/patch-files.js";
import type { Project } from "../../project/project.js";
import { requirePin, stateWith } from "../../project/state.js";
import type { ChangeOptions } from "../../types.js";
import type { Proposal } from "../candidate.js";
import { withLeftByGit } from "../left-by-git.js";
import { type EditedPlace, editedPlaces, editsAt } from "./edits.js";
import { openMerger } from "./merge.js";
import { pinOfPatched, refuseOwnSource } from "./repatch.js";
import { type Patching, unpatchedContents, withPatchFile } from "./take-up.js";

/** The project with the edits of these packages recorded as their patches or, with `drop`, with neither. */
export async function proposePatch(
  project: Project,
  context: StagingContext,
  whole: Project,
  names: ReadonlySet<string>,
  { drop = false, ...options }: ChangeOptions & { drop?: boolean | undefined },
): Promise<Proposal> {
  const [packages, merger] = [openPackages(context, whole), openMerger(context, options)];
  const patching = { context, project: whole, packages, merger };
  const pins = new Map(project.pins);
  const edited = new Set<string>();
  // A package that is not pinned yet has only its patch file to lose.
  const pinned = new Set([...names].filter((name) => !drop || pins.has(name)));
  const intent = { kind: "patch", names: pinned, edited } as const;
  // Committed files of an earlier pin are not edits, and a patch of them would undo the update.
  const onDisk = await withLeftByGit(context, whole, { candidate: whole, intent });
  for (const name of pinned) {
    const pin = requirePin(name, project);
    if (isLive(pin) || whole.personal?.names.has(name)) throw notPatchable(whole, name);
    if (!drop) refuseOwnSource(project, name);
    const places = await editedPlaces(onDisk, packages, name);
    for (const { path } of places) edited.add(path);
    const next = drop
      ? await published(patching, name, pin)
      : await withEdits(patching, name, pin, places, options);
    if (next && !samePin(next, pin)) pins.set(name, next);
    else if (next && places.length === 0 && !patchDisagreement(project.scope, name, pin))
      context.warn(
        "no-edits",
        drop
          ? `${name} has no patch and no edits.`
          : `${name} has no new edits. Make them in ${realFolderOf(name, pin, project.roots())}, and run this again.`,
      );
  }
  merger.refuseConflicts();
  return {
    candidate: pinned.size > 0 ? stateWith(project, { pins }) : project,
    intent,
    repatched: names,
  };
}

function notPatchable(whole: Project, name: string): SkillpmError {
  if (isLive(requirePin(name, whole)))
    return new SkillpmError(
      "usage",
      `${name} is a live link, so it needs no patch.`,
      "Edit its folder itself.",
    );
  return new SkillpmError(
    "usage",
    `${name} is a personal package, and patch files are the team's.`,
    `Copy it to a folder of your own, run ${quotedCommand`remove --personal ${name}`}, and link that folder with ${quotedCommand`install <folder> --link --personal`}.`,
  );
}

async function published(patching: Patching, name: string, pin: Pin): Promise<Pin> {
  if (!pin.patch) return pin;
  const base = await unpatchedContents(patching, name, pin);
  return (await pinOfPatched(patching, name, pin, { base, contents: base, text: undefined })).pin;
}

/** Merges the edits of each place into what the patch file gives. Undefined stands for a conflict. */
async function withEdits(
  patching: Patching,
  name: string,
  pin: Pin,
  places: readonly EditedPlace[],
  { force }: ChangeOptions,
): Promise<Pin | undefined> {
  const { context, project, packages, merger } = patching;
  const patched = await withPatchFile(patching, name, pin);
  if (!patched) return undefined;
  // Somebody who has lost the file and asks to keep the edits means those of the lost patch too.
  if (pin.patch && patched.text === undefined) await packages.fetch([[name, pin]]);
  let contents =
    pin.patch && patched.text === undefined
      ? contentsOf(await packages.folderOf(pin), installedFiles(pin))
      : patched.contents;
  for (const place of places) {
    const { before, after, lost } = await editsAt(context, packages, place);
    if (lost.length > 0 && !force) {
      throw new SkillpmError(
        "local-changes",
        `A patch holds only the files of ${name} itself, so it cannot keep these edits:${listedBriefly(lost)}`,
        `Make them in ${realFolderOf(name, pin, project.roots())} instead. Then add --force, which moves the others to .skillpm/saved/.`,
      );
    }
    const merged = await merger.merge(name, { base: before, ours: after, theirs: contents }, [
      place.path,
      "the rest",
    ]);
    if (!merged) return undefined;
    contents = merged;
  }
  return (await pinOfPatched(patching, name, pin, { ...patched, contents })).pin;
}
