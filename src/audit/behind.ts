import { sameContent } from "../activation/plan/disk.js";
import type { Placement } from "../activation/plan/placement.js";
import type { RuleId } from "../manifest/audit-rules.js";
import { hasComponents } from "../manifest/lockfile.js";
import type { Finding } from "../manifest/public-types.js";
import { hasCode } from "../platform/errors.js";
import { derivedFrom } from "../project/components.js";
import type { Installed } from "../project/inspection.js";
import type { Project } from "../project/project.js";
import { enabledPlaces } from "../project/state.js";
import { settingsPlacements } from "../project/suggestions.js";

/** What `install` mends. The user's own edits are not among these: with them the disk is ahead of the files. */
const rulesOfLag = new Set<string>([
  "lock-mismatch",
  "patch-mismatch",
  "not-installed",
  "disabled-present",
  "earlier-pin",
  "line-endings",
  "link-as-file",
] satisfies RuleId[]);

/** Whether agents lack something that the project's files ask for, or still have something that they have dropped. */
export function isBehind(
  project: Project,
  { findings, installed }: { findings: readonly Finding[]; installed: ReadonlyMap<string, Installed> },
): boolean {
  if (findings.some(({ rule }) => rulesOfLag.has(rule))) return true;
  const wanted = new Map<string, Placement>([...enabledPlaces(project), ...settingsPlacements(project)]);
  const unread = new Set<string>();
  for (const [name, pin] of project.enabled) {
    const derived = derivedFrom(project, name, pin, installed.get(name)?.inspection);
    if (!derived && hasComponents(pin)) unread.add(name);
    for (const entry of derived?.placements ?? []) wanted.set(...entry);
  }
  return [...project.placed()].some(([path, placement]) => {
    if (unread.has(placement.name) || sameContent(wanted.get(path)?.content, placement.content)) return false;
    try {
      const isAsPlaced = project.compare(path, placement).differences.length === 0;
      const now = wanted.get(path);
      return isAsPlaced && (!now || project.compare(path, now).differences.length > 0);
    } catch (error) {
      // A config file that cannot be parsed may well hold the entry still.
      if (hasCode(error, "invalid-file")) return true;
      throw error;
    }
  });
}
