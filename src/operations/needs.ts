import { readJournal } from "../activation/journal.js";
import { serverNeeds } from "../activation/server-checks.js";
import type { Need } from "../activation/trust.js";
import { consumerNeeds, providerNeeds } from "../activation/trust.js";
import { parseEntryPath } from "../manifest/config/entries.js";
import { enabledPins } from "../manifest/dependencies.js";
import { lockfileName, projectFileName } from "../manifest/names.js";
import type { ProjectFile } from "../manifest/project-file.js";
import type { Journal } from "../manifest/schemas/journal.js";
import type { Scope } from "../manifest/scope.js";
import { serversOf } from "./admission.js";
import { componentsOf } from "./components.js";
import type { Files } from "./current.js";
import { rootsOf } from "./current.js";
import { outsideNeeds, ownFilePath } from "./guard.js";
import type { Stock } from "./stock.js";

/** Everything that a change to this project, at its present pins, could need trust for. */
export async function projectNeeds(
  scope: Scope,
  { project, pins }: Files,
  inspect: Stock["inspect"],
): Promise<Need[]> {
  if (scope.global) return [];
  const paths = [
    ...rootsOf(scope, project, pins.values()).map(({ path }) => `${path}/*`),
    ...[projectFileName, lockfileName].map((name) => ownFilePath(scope, name)),
  ];
  const servers = [...(readJournal(scope)?.servers ?? [])];
  for (const [name, pin] of enabledPins(project, pins)) {
    const extension = pin.kind === "extension" ? (await inspect(name, pin))?.facts.extension : undefined;
    if (!extension) continue;
    servers.push(...serversOf(scope, name, extension));
    for (const [path, { content }] of componentsOf(scope, project, name, pin, extension).placements) {
      paths.push(content.type === "entry" ? parseEntryPath(path).file : path);
    }
  }
  const { consumers = {}, providers = {} } = project.settings;
  return [
    ...outsideNeeds(scope, paths),
    ...consumerNeeds(scope, consumers),
    ...providerNeeds(providers),
    ...serverNeeds(servers),
  ];
}

/** What running a journal needs trust for. */
export function runNeeds(
  scope: Scope,
  project: ProjectFile,
  { filesOnly, servers }: Pick<Journal, "filesOnly" | "servers">,
): Need[] {
  return filesOnly
    ? []
    : [...serverNeeds(servers), ...consumerNeeds(scope, project.settings.consumers ?? {})];
}
