// Writes what a command wants into the project file. What the presets give already is not written there again.

import { isDeepStrictEqual } from "node:util";
import { inheritance } from "../install/presets/inherit.js";
import { projectFileName } from "../manifest/names.js";
import { editProjectFile, hasSource, type ProjectFile } from "../manifest/project-file.js";
import type { Entry, Request, Settings } from "../manifest/schemas/project.js";
import { SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { amended, entriesOf } from "../project/layers.js";
import type { ProjectState } from "../project/state.js";

/** The project file with these requests, and with `more` settings. Entries that stay the same keep their text. */
export function withRequests(
  file: ProjectFile,
  { requests, disabled }: Pick<ProjectState, "requests" | "disabled">,
  more: Settings = {},
): ProjectFile {
  const written = new Map(Object.entries(file.settings.packages ?? {}));
  const inherited = entriesOf(inheritance(file).presets);
  refuseDropped(
    file,
    [...inherited].flatMap(([name, entry]) => (hasSource(entry) && !requests.has(name) ? name : [])),
  );
  const entries = [...requests].flatMap(([name, request]) => {
    const entry = entryFor(request, disabled.has(name), written.get(name), inherited.get(name));
    return entry ? [[name, entry] as const] : [];
  });
  // An amendment whose package no preset gives is the user's to correct.
  const idle = [...written].filter(([name, entry]) => !hasSource(entry) && !requests.has(name));
  const packages = Object.fromEntries([...entries, ...idle]);
  return editProjectFile(file, {
    ...more,
    ...(more.agents && { agents: ownAgents(file, more.agents) }),
    packages: entries.length === 0 && !file.settings.packages ? undefined : packages,
  });
}

function entryFor(
  request: Request,
  isOff: boolean,
  written: Entry | undefined,
  below: Entry | undefined,
): Entry | undefined {
  const whole = isOff || written?.disabled === false ? { ...request, disabled: isOff } : request;
  if (!below || !hasSource(below) || (written && hasSource(written))) return whole;
  const gives = (entry: Entry) =>
    isDeepStrictEqual({ disabled: false, ...amended(below, entry) }, { ...request, disabled: isOff });
  if (written && gives(written)) return written;
  const wanted = withDefaults({ ...request, disabled: isOff });
  const given = withDefaults(below);
  const differences = Object.entries(wanted).filter(([key, value]) => !isDeepStrictEqual(value, given[key]));
  const amendment: Entry = Object.fromEntries(differences);
  if (differences.length === 0 && gives(amendment)) return undefined;
  const isSamePackage = !hasSource(amendment) && amendment.path === undefined;
  return isSamePackage && gives(amendment) ? amendment : whole;
}

function withDefaults(entry: Entry): Record<string, unknown> {
  return { disabled: false, onDemand: false, exclude: [], ...entry };
}

function refuseDropped(file: ProjectFile, names: readonly string[]): void {
  const [name] = names;
  if (name === undefined) return;
  const preset = inheritance(file).presets.findLast(({ settings }) =>
    Object.hasOwn(settings.packages ?? {}, name),
  );
  const other = file.settings.packages?.[name]?.source
    ? `To go back to the preset's, delete your entry from ${projectFileName}`
    : `To have another package of that name, give it an entry with a "source" in ${projectFileName}`;
  throw new SkillpmError(
    "package-needed",
    `The preset ${preset?.name} gives ${name}, so it cannot be removed.`,
    `To keep it from the agents, run ${quotedCommand`disable ${name}`}. ${other}, and run ${quotedCommand`install`}.`,
  );
}

/** Those of these agents that the project file must name itself. Undefined if there are none. */
export function ownAgents(file: ProjectFile, agents: readonly string[]): string[] | undefined {
  const inherited = inheritance(file).presets.flatMap(({ settings }) => settings.agents ?? []);
  const own = agents.filter((id) => !inherited.includes(id) || file.settings.agents?.includes(id));
  return own.length > 0 ? own : undefined;
}
