// What a personal command can do with one of the team's packages: turn it off or on, and nothing else.

import { normaliseName } from "../manifest/names.js";
import { editProjectFile } from "../manifest/project-file.js";
import { diskPath } from "../manifest/scope.js";
import { SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { localSources } from "../project/local-sources.js";
import type { Project } from "../project/project.js";
import { layerStates, stateWith, withPersonal } from "../project/state.js";
import { refuseNeeded } from "./candidate.js";

/** Throws if a personal command names a package that only the team has. */
export function refuseTeams(
  command: "remove" | "update" | "rollback",
  words: readonly string[],
  whole: Project,
): void {
  const { team, own } = layerStates(whole);
  const name = words
    .map(normaliseName)
    .find((one) => team.pins.has(one) && !own.pins.has(one) && !own.requests.has(one));
  if (name === undefined) return;
  const forAll = `${quotedCommand`${command} ${name}`} does it for everyone.`;
  throw new SkillpmError(
    "team-owned",
    `${name} is the team's, so you cannot ${command} it for yourself alone.`,
    command === "remove"
      ? `${quotedCommand`disable --personal ${name}`} turns it off for you, and ${forAll}`
      : forAll,
  );
}

/**
 * The personal layer with the team's packages among `words` turned off or on, and the `others` of those words. In the
 * team's layer nothing is overridden.
 */
export async function withOverrides(
  command: "enable" | "disable",
  words: readonly string[],
  layer: Project,
  whole: Project,
): Promise<{ project: Project; overridden: string[]; others: readonly string[] }> {
  if (!layer.file.isPersonal) return { project: layer, overridden: [], others: words };
  const { team } = layerStates(whole);
  const wishes = new Map(Object.entries(layer.file.settings.overrides ?? {}));
  const isYours = (name: string) => whole.personal?.names.has(name) || wishes.get(name) === "replaced";
  // An override can outlast its package, and must still be possible to take back.
  const isTeams = (name: string) => !isYours(name) && (team.pins.has(name) || wishes.has(name));
  const overridden = words.map(normaliseName).filter(isTeams);
  const others = words.filter((word) => !isTeams(normaliseName(word)));
  const part = others.find((word) => isTeams(normaliseName(word.split(":", 1)[0] ?? "")));
  if (part !== undefined)
    throw new SkillpmError(
      "team-owned",
      `${part} is a part of one of the team's extensions, which can only be turned off or on as a whole for one person.`,
      `Name the extension, or run ${quotedCommand`${command} ${part}`} for everyone.`,
    );
  for (const name of overridden) {
    if (!team.pins.has(name) || team.enabled.has(name) === (command === "enable")) wishes.delete(name);
    else wishes.set(name, command === "enable" ? "on" : "off");
  }
  const overrides = wishes.size === 0 ? undefined : Object.fromEntries(wishes);
  const own = stateWith(layerStates(whole).own, { file: editProjectFile(layer.file, { overrides }) });

  const merged = withPersonal(team, own, await whole.commits());
  const going = new Set(command === "disable" ? overridden : []);
  const staying = [...merged.requests.keys()].filter(
    (name) => !merged.disabled.has(name) && !going.has(name),
  );
  refuseNeeded(command, going, staying, merged.pins, ["--personal"]);
  const needed = overridden.find((name) => wishes.has(name) && !team.requests.has(name));
  if (needed !== undefined)
    throw new SkillpmError(
      "usage",
      `${needed} is only a dependency.`,
      `${quotedCommand`info ${needed}`} shows which package to ${command}.`,
    );
  const sources = localSources(whole.scope, team.pins);
  for (const [path, { name }] of team.places()) {
    if (going.has(name) && !merged.enabled.has(name) && sources.has(diskPath(whole.scope, path)))
      throw new SkillpmError(
        "source-overlap",
        `${name} cannot be disabled: ${path} is its source.`,
        "Commit that folder first.",
      );
  }
  return { project: { ...layer, file: own.file }, overridden, others };
}
