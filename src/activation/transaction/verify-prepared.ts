import { readText } from "../../manifest/documents.js";
import type { Journal } from "../../manifest/schemas/journal.js";
import { diskPath, type Scope } from "../../manifest/scope.js";
import { installedDigest } from "../../manifest/transforms.js";
import { listed, SkillpmError } from "../../platform/errors.js";
import { realPathOf } from "../../platform/files.js";
import { quotedCommand } from "../../platform/hints.js";
import { recordPath, requireGeneration } from "../history/generations.js";
import { isArchiveSound } from "../history/store.js";
import { exactContent, holds, sameContent } from "../plan/disk.js";
import { changedEntries } from "./config-steps.js";
import { pathsOfStep } from "./journal.js";
import { originalOf } from "./work-folders.js";

const startOver = () => `Run ${quotedCommand`abort`}, and prepare the change again.`;

/**
 * Throws if the project or the staged files have changed since the change was prepared, because the plan and its checks
 * would no longer hold.
 */
export async function verifyPrepared(scope: Scope, journal: Journal): Promise<void> {
  const original = originalOf(scope);
  if (original !== undefined) {
    const message = `The change was prepared in ${original}, of which this is a copy, and has paths outside it.`;
    throw new SkillpmError("project-changed", message, startOver());
  }
  const expected = [
    ...Object.entries(journal.basis),
    ...journal.steps.filter(({ config }) => !config).map(({ path, before }) => [path, before] as const),
  ];
  const changed = expected
    .filter(([path, content]) => {
      const target = diskPath(scope, path);
      return !holds(path in journal.basis ? realPathOf(target) : target, content);
    })
    .map(([path]) => path);
  for (const { path, config } of journal.steps) {
    if (config) changed.push(...changedEntries(readText(diskPath(scope, path), path) ?? null, path, config));
  }
  if (changed.length > 0) {
    const message = `The project has changed since the change was prepared:${listed([...new Set(changed)])}`;
    throw new SkillpmError("project-changed", message, startOver());
  }
  const altered = alteredSteps(scope, journal);
  for (const { number, hash } of journal.records) {
    if (!holds(recordPath(scope, number), { type: "file", hash })) altered.push(`generation ${number}`);
  }
  const archives = new Set(journal.archives);
  for (const [name, pin] of altered.length === 0 ? requireGeneration(scope, journal.to).pins() : []) {
    if (archives.has(installedDigest(pin)) && !(await isArchiveSound(scope, pin)))
      altered.push(`the archive of ${name}`);
  }
  refuseAltered(altered, startOver());
}

/** Throws if the files that would go live are no longer the ones that were checked and shown. */
export function verifyStaged(scope: Scope, journal: Journal): void {
  refuseAltered(
    alteredSteps(scope, journal),
    "Run the command again, and change nothing in staging meanwhile.",
  );
}

function alteredSteps(scope: Scope, { steps }: Journal): string[] {
  return steps
    .filter((step, index) => {
      const { fresh, aside, overwrites } = pathsOfStep(scope, step, index);
      // No skill has run in staging, so even litter there means that someone has changed the files.
      const isExact = sameContent(exactContent(fresh), step.after);
      return !isExact || !holds(aside, overwrites ? step.before : null);
    })
    .map(({ path }) => path);
}

function refuseAltered(altered: readonly string[], hint: string): void {
  if (altered.length === 0) return;
  const message = `The staged bytes have changed since they were checked:${listed(altered)}`;
  throw new SkillpmError("digest-mismatch", message, hint);
}
