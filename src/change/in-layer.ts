// A command sees one layer as if it were the whole project. What it proposes is joined here with the other layer, and
// the rest of the pipeline changes both in one transaction.

import { refuseDisagreement } from "../install/resolve/agreement.js";
import { resolve } from "../install/resolve/resolve.js";
import type { StagingContext } from "../install/sources/source.js";
import { isLive } from "../manifest/lockfile.js";
import { personalFileName } from "../manifest/names.js";
import { editProjectFile, parsePersonalFile } from "../manifest/project-file.js";
import { SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { layerOf } from "../project/chosen-layer.js";
import { refuseBadLink } from "../project/live-links.js";
import type { Project } from "../project/project.js";
import type { ProjectState } from "../project/state.js";
import { layerStates, stateOf, stateWith, withPersonal } from "../project/state.js";
import type { ChangeOptions } from "../types.js";
import { admitProject } from "./admit-project.js";
import type { Intent, Proposal } from "./candidate.js";
import { changedNames } from "./candidate.js";
import { withRegistryEvidence } from "./load.js";
import { withPatches } from "./patches/carry.js";
import { refuseBlockedInstall } from "./resolution.js";

/**
 * A command's own part of a change: from its layer as it is, to that layer as the command wants it. `whole` has both
 * layers, and a rollback proposes both.
 */
export type Propose = (project: Project, context: StagingContext, whole: Project) => Promise<Proposal>;

export async function proposeIn(
  layer: "team" | "own",
  project: Project,
  context: StagingContext,
  propose: Propose,
  options: ChangeOptions,
): Promise<Proposal> {
  const view = layerOf(project, layer);
  const proposed = await checked(context, await propose(view, context, project));
  const proposal = await withPatches(context, view, proposed, options);
  if (layer === "team") admitProject(context, project, proposal, options);
  const { candidate, intent } = proposal;
  if (intent.kind === "rollback" || (layer === "team" && !project.personal)) return proposal;

  const { team, own } = layerStates(project);
  const commits = await project.commits();
  if (layer === "own") {
    const mine = tidied(project, proposal);
    const merged = withPersonal(team, mine, commits);
    if (intent.kind === "add") refuseTaken(merged, intent.names);
    return { ...proposal, candidate: merged, intent: intentFor(project, merged, intent), isPersonal: true };
  }
  const mine = intent.kind === "sync" ? await synced(context, own, intent) : { candidate: own };
  const merged = withPersonal(candidate, mine.candidate, commits);
  const staged = [...(proposal.staged ?? []), ...(mine.staged ?? [])];
  return { ...proposal, candidate: merged, intent: intentFor(project, merged, intent), staged };
}

async function checked(context: StagingContext, proposal: Proposal): Promise<Proposal> {
  const { candidate, staged = [] } = proposal;
  for (const { name, pin } of staged) if (isLive(pin)) refuseBadLink(candidate, name, pin);
  return withRegistryEvidence(context, proposal);
}

/** A plain `install` also takes up what was written into the personal file by hand. */
async function synced(
  context: StagingContext,
  own: ProjectState,
  intent: Extract<Intent, { kind: "sync" }>,
): Promise<Pick<Proposal, "candidate" | "staged">> {
  if (intent.frozen) {
    refuseDisagreement(own.requests, own.pins, own.file);
    return { candidate: own };
  }
  const { pins, staged, blockers } = await resolve(own.requests, own.pins, context);
  refuseBlockedInstall(blockers);
  return checked(context, {
    candidate: stateWith(own, { pins: pins.size > 0 ? pins : null }),
    intent,
    staged,
  });
}

/** The personal layer with its links marked that stand in for the team's pins, and without files that say nothing. */
function tidied(project: Project, { candidate, intent }: Proposal): ProjectState {
  const { team } = layerStates(project);
  const links = (name: string) => candidate.requests.get(name)?.link === true;
  const standing =
    intent.kind === "add" ? [...intent.names].filter((name) => links(name) && team.pins.has(name)) : [];
  const overrides = [
    ...Object.entries(candidate.file.settings.overrides ?? {}).filter(
      ([name, wish]) => wish !== "replaced" || links(name),
    ),
    ...standing.map((name) => [name, "replaced"] as const),
  ];
  const file = editProjectFile(candidate.file, {
    overrides: overrides.length === 0 ? undefined : Object.fromEntries(overrides),
    ...(candidate.requests.size === 0 && { packages: undefined }),
  });
  // The approvals of packages that have gone are dropped later in any case.
  const { approvals: _approvals, ...others } = file.settings;
  const isEmpty = Object.keys(others).length === 0;
  return stateOf(
    project.scope,
    isEmpty ? parsePersonalFile(null) : file,
    candidate.pins.size > 0 ? candidate.pins : null,
  );
}

function refuseTaken({ personal }: ProjectState, names: ReadonlySet<string>): void {
  const name = personal?.shadowed.find((one) => names.has(one));
  if (!personal || name === undefined) return;
  if (personal.committed.has(name))
    throw new SkillpmError(
      "team-owned",
      `The team commits the folder of ${name}, so git would see a personal package of that name as a change.`,
      personal.team.pins.has(name)
        ? `Give yours another name, and turn the team's off with ${quotedCommand`disable --personal ${name}`}.`
        : "Give yours another name, with --as <name>.",
    );
  throw new SkillpmError(
    "name-conflict",
    `The team has a package named ${name}, and the team's comes before one in ${personalFileName}.`,
    "Install yours under another name with --as <name>. To work on the team's, link a folder with --link.",
  );
}

/** A change to one layer can uncover a package of the other, which must then be placed and admitted. */
function intentFor(project: Project, merged: ProjectState, intent: Intent): Intent {
  if (intent.kind !== "remove" && intent.kind !== "toggle") return intent;
  const changed = changedNames(project, merged);
  const names = new Set([...intent.names, ...changed]);
  const [uncovered] = [...changed].filter((name) => merged.enabled.has(name));
  if (intent.kind === "toggle" || uncovered === undefined) return { ...intent, names };
  if (!intent.keepFiles) return { kind: "toggle", names };
  throw new SkillpmError(
    "name-conflict",
    `The files cannot be kept, since the other layer's ${uncovered} comes back in their place.`,
    "Copy them elsewhere, and leave --keep-files out.",
  );
}
