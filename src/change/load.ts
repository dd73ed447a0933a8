// The one step of a change that downloads. What follows it reads only what is on this machine.

import type { Placements } from "../activation/plan/placement.js";
import { decidePath } from "../activation/plan/plan.js";
import type { StagingContext } from "../install/sources/source.js";
import { hasComponents, isLive, samePin } from "../manifest/lockfile.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { installedDigest } from "../manifest/transforms.js";
import { assertDefined } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { yieldIfDue } from "../platform/context.js";
import { rethrowUnlessUserError } from "../platform/errors.js";
import type { Packages } from "../project/packages.js";
import { openPackages } from "../project/packages.js";
import type { Project } from "../project/project.js";
import { enabledPlaces, stateWith } from "../project/state.js";
import type { Change, Proposal } from "./candidate.js";
import { changeOf } from "./candidate.js";
import { disabledUnseen } from "./disabled-by-hand.js";
import { goalOf, ownersIn, wholePackages } from "./placements.js";
import { settleLayers } from "./settle-pins.js";

/** Gives the change with its pins complete, and every package that its plan will need. */
export async function loadPackages(
  context: StagingContext,
  project: Project,
  proposal: Proposal,
  force: boolean,
): Promise<{ change: Change; packages: Packages }> {
  const proposed = changeOf(project, proposal);
  const packages = openPackages(context, project, proposed.staged, wholePackages(proposed));

  // Where an extension's components go follows from its bytes, so those are needed before anything is planned.
  const unreadable = (placements: Placements) => unreadableIn(placements, proposed, packages);
  await packages.fetch(await unreadable(wholePackages(proposed)));
  // A link takes no bytes to be placed, but it cannot be admitted without them.
  for (const [name, pin] of proposed.activates.enabled) {
    const isUnread = isLive(pin) && !samePin(pin, project.pins.get(name)) && proposed.roleOf(name) !== "skip";
    if (isUnread && !(await packages.inspect(name, pin))) await packages.fetch([[name, pin]]);
  }
  // No policy is asked about a disabled package, so under an outer one its source is left to the audit.
  const disabled = context.hasOuterPolicy ? [] : await disabledUnseen(proposed);
  for (const [name, pin] of [...(await unreadable(enabledPlaces(project))), ...disabled]) {
    // A clone may have committed entries of an extension that it never installed. Removing that extension must
    // work even if its source is gone.
    await packages.fetch([[name, pin]]).catch((error: unknown) => {
      rethrowUnlessUserError(error);
      context.warn(
        "not-checked",
        `${name} could not be fetched at its pin, so any committed entries of it stay: ${error.message}`,
      );
    });
  }
  // What the team's files say of a package follows from its bytes too, even where it is off or replaced.
  await packages.fetch(await hiddenToRead(proposed, packages));
  const candidate = await settleLayers(proposed, packages.inspect);
  const change = candidate === proposed.candidate ? proposed : changeOf(project, { ...proposed, candidate });
  const { written, edited } = await packagesToStage(context, change, wholePackages(change), force);
  await packages.prefetch(written);
  for (const one of edited) await packages.prefetch([one]);
  return { change, packages };
}

/** The extensions among these that the change is about, and whose bytes are not on this machine. */
export async function unreadableIn(
  placements: Placements,
  { roleOf }: Change,
  packages: Packages,
): Promise<[string, Pin][]> {
  const missing: [string, Pin][] = [];
  for (const [name, pin] of ownersIn(placements))
    if (roleOf(name) !== "skip" && pin.files.length > 0 && !(await packages.inspect(name, pin)))
      missing.push([name, pin]);
  return missing;
}

async function hiddenToRead(
  { candidate, intent, isPersonal }: Change,
  packages: Packages,
): Promise<[string, Pin][]> {
  const missing: [string, Pin][] = [];
  for (const [name, pin] of isPersonal ? [] : (candidate.personal?.team.enabled ?? [])) {
    if (intent.kind === "sync" && intent.held?.has(name)) continue;
    const isHidden = hasComponents(pin) && candidate.enabled.get(name) !== pin && pin.files.length > 0;
    if (isHidden && !(await packages.inspect(name, pin))) missing.push([name, pin]);
  }
  return missing;
}

/**
 * Asks the planner about each package's own folder. It gives the packages that will be `written`, and the `edited`
 * extensions: their folders are left alone, so a component that must be put back needs other bytes to come from.
 */
async function packagesToStage(
  { signal }: Context,
  change: Change,
  wanted: Placements,
  force: boolean,
): Promise<Record<"written" | "edited", [string, Pin][]>> {
  const { goal } = goalOf(change, { wanted, pinned: change.project.places() }, force);
  const staged = new Set(change.staged.map(({ pin }) => installedDigest(pin)));
  const [written, edited]: [[string, Pin][], [string, Pin][]] = [[], []];
  for (const [path, placement] of goal.wanted) {
    if (
      placement.kind !== "package" ||
      staged.has(installedDigest(placement.pin)) ||
      goal.roleOf(placement.name) === "skip"
    )
      continue;
    await yieldIfDue(signal);
    const { name, pin } = placement;
    const { action } = decidePath(path, goal, change.disk());
    // The whole plan will be refused, so nothing is worth downloading.
    if (action === "refuse") return { written: [], edited: [] };
    if (action === "write") written.push([name, pin]);
    else if (action !== "keep" && hasComponents(pin)) edited.push([name, pin]);
  }
  return { written, edited };
}

/** Adds to each new pin from npm what its registry proves of that release. */
export async function withRegistryEvidence(context: StagingContext, proposal: Proposal): Promise<Proposal> {
  const { candidate, staged = [] } = proposal;
  if (!staged.some(({ pin }) => pin.source.type === "npm")) return proposal;
  const { evidenceFor } = await import("../install/stage/npm-provenance.js");
  const pins = new Map(candidate.pins);
  for (const { name } of staged) {
    const pin = assertDefined(pins.get(name));
    if (pin.source.type === "npm") pins.set(name, { ...pin, ...(await evidenceFor(pin.source, context)) });
  }
  return { ...proposal, candidate: stateWith(candidate, { pins }) };
}
