// What a source has done besides changing the packages that a project has, with the lines that act on it.

import { relative } from "node:path";
import { installLine, standingFinder } from "../install/discover/installed.js";
import { allOffers, mainCopies } from "../install/discover/match.js";
import { finderByName, hasHistory, sincePin, skillsOf } from "../install/discover/since-pin.js";
import type { Offer } from "../install/discover/skills.js";
import { describeSpec } from "../install/resolve/constraints.js";
import type { Blocker } from "../install/resolve/resolve.js";
import { GoneUpstream, isSameRevision } from "../install/resolve/versions.js";
import { folderAt } from "../install/sources/folder.js";
import { sourcesAtOnce, withSource } from "../install/sources/open.js";
import type { Source, SourceContext } from "../install/sources/source.js";
import { specOfRequest } from "../install/sources/spec/spec.js";
import type { SourceSpec } from "../install/sources/spec/type.js";
import { dependentsOf } from "../manifest/dependencies.js";
import type { NewSkill } from "../manifest/public-types.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import type { Scope } from "../manifest/scope.js";
import { assertDefined, groupBy, lazy, mapConcurrently, sortedEntries } from "../platform/collections.js";
import { rethrowUnlessUserError, SkillpmError } from "../platform/errors.js";
import { commandLine } from "../platform/hints.js";
import { toPosix } from "../platform/paths.js";
import type { ProjectState } from "../project/state.js";

const wholeOf = (spec: SourceSpec): SourceSpec => ({ ...spec, path: undefined });
const keyOf = ({ source, ref, refKind, alsoWithin, refAndPath, refAndSkill }: SourceSpec) =>
  JSON.stringify([source, ref, refKind, alsoWithin, refAndPath, refAndSkill]);

/** The project file gives a folder from the project's root, and the command line from where it is typed. */
function typed({ spec }: Source, { root, cwd }: Scope): string {
  if (spec.type === "git" || !spec.source.startsWith(".") || root === cwd)
    return describeSpec({ ...wholeOf(spec), refAndSkill: undefined });
  const path = toPosix(relative(cwd, folderAt(root, spec.source)));
  return /^\.\.(\/|$)|^\w:/.test(path) ? path : `./${path}`;
}

const layerFlags = ({ file }: ProjectState) => (file.isPersonal ? ["--personal"] : []);

/** Where a skill that is gone from its folder has moved or been renamed, its blocker says so, and how to follow. */
export async function withMovesFollowed(
  project: ProjectState,
  blockers: readonly Blocker[],
  context: SourceContext,
): Promise<Blocker[]> {
  const gone = blockers.flatMap(({ error }) => (error instanceof GoneUpstream ? error : []));
  const followed = new Map<SkillpmError, SkillpmError>();
  const dependents = lazy(() => dependentsOf(project.pins));
  await mapConcurrently(groupBy(gone, ({ spec }) => keyOf(spec)).values(), sourcesAtOnce, (group) =>
    withSource(wholeOf(group[0].spec), context, async (source) => {
      const offers = await skillsOf(source);
      const byName = finderByName(offers);
      const standingOf = standingFinder(project.scope, project.pins, source.spec, offers);
      for (const error of group) {
        const { skill: name } = error;
        const pin = assertDefined(project.pins.get(name));
        // Without the pinned revision, as after a force-push, there is only the name to go by.
        const since = hasHistory(pin.source)
          ? await sincePin(source, offers, pin.source, context).catch(rethrowUnlessUserError)
          : undefined;
        const next = since ? since.successors.get(pin.source.path) : pin.renamed ? undefined : byName(name);
        if (!next) continue;
        const { selector, as, installed } = standingOf(next);
        // A patch, a name of your own and other packages' needs all belong to the name, which must then stay.
        const keepsName =
          next.name === name ||
          Boolean(pin.patch ?? pin.renamed ?? dependents().has(name)) ||
          (as !== null && !installed);
        const from = [typed(source, project.scope), "-s", selector];
        const fate =
          next.name === name || pin.renamed ? "has moved" : `seems to have become ${next.name}, and moved`;
        followed.set(
          error,
          new SkillpmError(
            error.code,
            `${name} ${fate} from ${pin.source.path} to ${next.path} in ${source.spec.source}.`,
            remedyFor(project, [name, pin], next, { from, keepsName, installed }),
          ),
        );
      }
    }).catch(rethrowUnlessUserError),
  );
  return blockers.map((blocker) => ({ ...blocker, error: followed.get(blocker.error) ?? blocker.error }));
}

function remedyFor(
  project: ProjectState,
  [name, { request }]: [string, Pin],
  next: Offer,
  { from, keepsName, installed }: { from: string[]; keepsName: boolean; installed: boolean },
): string {
  if (project.file.settings.packages?.[name]?.source === undefined)
    return "A preset gives it, so ask whoever keeps that to follow it.";
  const own = layerFlags(project);
  const removal = commandLine`remove ${[name, ...own]}`;
  if (installed && !keepsName) return `You have that too; to let the old one go, run: ${removal}`;
  const flags = keepsName
    ? next.name === name
      ? []
      : ["--as", name]
    : request?.onDemand
      ? ["--on-demand"]
      : [];
  const lines = [
    commandLine`install ${[...from, ...flags, ...own]}`,
    ...(project.disabled.has(name) ? [commandLine`disable ${[keepsName ? name : next.name, ...own]}`] : []),
    ...(keepsName ? [] : [removal]),
  ];
  return `To follow it, run: ${lines.join(" && ")}`;
}

/** The skills that the sources of these packages have gained since the newest of the project's pins of each. */
export async function newSkills(
  project: ProjectState,
  isSelected: (name: string) => boolean,
  context: SourceContext,
): Promise<NewSkill[]> {
  const requested = sortedEntries(project.pins).flatMap(([name, { kind, source }]) => {
    const request = project.requests.get(name);
    return request && kind === "skill" && hasHistory(source)
      ? { name, source, spec: specOfRequest(request) }
      : [];
  });
  const groups = [...groupBy(requested, ({ spec }) => keyOf(spec)).values()].filter((group) =>
    group.some(({ name }) => isSelected(name)),
  );
  const found = await mapConcurrently(groups, sourcesAtOnce, (group) =>
    withSource(wholeOf(group[0].spec), context, async (source): Promise<NewSkill[]> => {
      if (group.some((pin) => isSameRevision(pin.source, source.pinAt(".")))) return [];
      const offers = await skillsOf(source);
      const standingOf = standingFinder(project.scope, project.pins, source.spec, offers);
      let fresh = mainCopies(allOffers(offers)).filter(
        (one) => !one.passedOver && !one.problem && !one.nameProblem && !standingOf(one).installed,
      );
      for (const pin of group) {
        if (fresh.length === 0) break;
        const { added } = await sincePin(source, offers, pin.source, context);
        fresh = fresh.filter(({ path }) => added.has(path));
      }
      const written = typed(source, project.scope);
      return fresh.map((offer) => ({
        name: offer.name,
        source: written,
        path: offer.path,
        description: offer.description ?? null,
        command: [installLine(written, "skill", standingOf(offer)), ...layerFlags(project)].join(" "),
      }));
    }).catch((error: unknown) => {
      rethrowUnlessUserError(error);
      context.warn(
        "not-checked",
        `Could not look for new skills in ${group[0].spec.source}. ${error.message}`,
      );
      return [];
    }),
  );
  return found.flat();
}
