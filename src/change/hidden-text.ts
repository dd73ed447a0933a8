import type { PlannedStep } from "../activation/plan/plan.js";
import { hiddenTextScans } from "../install/stage/hidden-text.js";
import { finding } from "../manifest/audit-rules.js";
import { patchedDigest } from "../manifest/patches/record.js";
import type { LockedFile, Pin } from "../manifest/schemas/lockfile.js";
import { realFolderOf } from "../manifest/scope.js";
import { installedFiles } from "../manifest/transforms.js";
import { assertDefined, lazy } from "../platform/collections.js";
import { type Context, yieldIfDue } from "../platform/context.js";
import { listedBriefly } from "../platform/errors.js";
import { readChunks } from "../platform/files.js";
import { quotedCommand } from "../platform/hints.js";
import { inside } from "../platform/paths.js";
import type { Packages } from "../project/packages.js";
import { readPolicies } from "../provenance/policy.js";
import type { TextFinding } from "../provenance/text-scan.js";
import type { PolicyOptions } from "../types.js";
import { admissionTest, namesPlacedBy, packagesToAdmit } from "./admit.js";
import { type Change, onlyRemoves } from "./candidate.js";

/** Warns of hidden text in the files that are new to this machine's agents, unless a policy waives it as for `audit`. */
export async function warnOfHiddenText(
  context: Context,
  change: Change,
  steps: readonly PlannedStep[],
  packages: Packages,
  options: PolicyOptions,
): Promise<void> {
  const { project, activates, intent } = change;
  if (onlyRemoves(intent)) return;
  const placed = namesPlacedBy(steps);
  const unadmitted = new Set(project.active?.unadmitted);
  const policies = lazy(() => readPolicies(activates, options.policy));
  for (const [name, reason] of packagesToAdmit(change, placed, admissionTest(project))) {
    if (reason !== "new") continue;
    await yieldIfDue(context.signal);
    const pin = assertDefined(activates.pins.get(name));
    const before = unadmitted.has(name) ? undefined : project.activeState().enabled.get(name);
    const known = new Map((before ? installedFiles(before) : []).map(({ path, hash }) => [path, hash]));
    const files = installedFiles(pin).filter(({ path, hash }) => known.get(path) !== hash);

    const lines: string[] = [];
    for (const { file, line, what } of await hiddenTextIn(context, files, pin, packages)) {
      const { waiverOf } = await import("../provenance/waivers.js");
      const path = `${realFolderOf(name, pin, activates.roots())}/${file.path}`;
      const found = finding("hidden-unicode", name, path, `${path}:${line} has ${what}`);
      const digests = () => [patchedDigest(pin), `sha256:${file.hash}`];
      if (!waiverOf({ finding: found }, policies(), project.scope, digests)) lines.push(found.message);
    }
    if (lines.length === 0) continue;
    const advice = `Read those lines in an editor that shows invisible characters before an agent does. ${quotedCommand`disable ${name}`} keeps it from agents. If the text is harmless, waive hidden-unicode in the policy's "ignore".`;
    context.warn(
      "hidden-unicode",
      `${name} has text that an agent reads and you cannot see:${listedBriefly(lines)}\n  ${advice}`,
    );
  }
}

/** Reads only the files that did not stream in from a source, such as patched ones and those that a clone came with. */
async function hiddenTextIn(
  context: Context,
  files: readonly LockedFile[],
  pin: Pin,
  packages: Packages,
): Promise<(TextFinding & { file: LockedFile })[]> {
  const scans = await hiddenTextScans(context);
  const unscanned = files.filter((file) => scans.resultOf(file) === undefined);
  const folder = unscanned.length > 0 ? await folderHolding(pin, packages) : undefined;
  if (folder !== undefined) {
    for (const { path, hash } of unscanned) {
      const scan = scans.scan(path);
      readChunks(inside(folder, path), (chunk) => scan.write(chunk));
      scan.end(hash);
    }
  }
  return files.flatMap((file) => {
    const found = scans.resultOf(file);
    return found ? { ...found, file } : [];
  });
}

/** Undefined if the pinned bytes are not on this machine, in which case the change does not place them. */
async function folderHolding(pin: Pin, packages: Packages): Promise<string | undefined> {
  const copy = await packages.copyOf(pin);
  if (copy?.kind === "folder") return copy.folder;
  await packages.verifyArchive(pin);
  return copy || packages.isStored(pin) ? packages.folderOf(pin) : undefined;
}
