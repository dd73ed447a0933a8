import { isDeepStrictEqual } from "node:util";
import type { Generation } from "../activation/history/generations.js";
import { lastNumber } from "../activation/history/generations.js";
import type { WholeRecord } from "../activation/history/records.js";
import { sameContent } from "../activation/plan/disk.js";
import type { Placements } from "../activation/plan/placement.js";
import { fileOfPath, isComponent } from "../activation/plan/placement.js";
import type { Plan } from "../activation/plan/plan.js";
import { savedPathOf } from "../activation/transaction/saved.js";
import { withoutEmpty } from "../manifest/json.js";
import { samePins } from "../manifest/lockfile.js";
import type { Checks, Content } from "../manifest/schemas/generation.js";
import type { Pin, Pins } from "../manifest/schemas/lockfile.js";
import type { Scope } from "../manifest/scope.js";
import { assertDefined, byBytes } from "../platform/collections.js";
import { personalRecord } from "../project/personal.js";
import { requestsChangedOutside, sameLockfiles } from "../project/project.js";
import type { ProjectState } from "../project/state.js";
import { isSameProof } from "../provenance/signers.js";
import type { Admission } from "./admit.js";
import type { Change } from "./candidate.js";

interface Outcome {
  /** What the project file and the lockfile will hold. */
  final: ProjectState;
  plan: Plan;
  /** What is in place now, if that must be recorded first. */
  baseline: Placements | undefined;
  admission: Admission;
  /** Whether the store will hold a pin's bytes. */
  isAvailable: (pin: Pin) => boolean;
  head: Pick<WholeRecord, "command" | "filesOnly" | "home" | "profiles">;
  transaction: string;
}

/** The records that a change adds, and the generation that it makes active. */
export function nextGenerations(
  { project, intent }: Change,
  outcome: Outcome,
): { records: WholeRecord[]; to: number } {
  const { scope, active } = project;
  const { final, plan, admission } = outcome;
  const last = lastNumber(scope, project.pointer);
  const record = (
    number: number,
    { file, pins, hasLockfile, personal }: ProjectState,
    placements: Placements,
  ) => ({
    ...outcome.head,
    number,
    parent: active?.number ?? null,
    time: new Date().toISOString(),
    projectFile: file.text,
    ...(file.presets && { presets: Object.fromEntries(file.presets) }),
    hasLockfile,
    ...(personal && { personal: personalRecord(personal) }),
    packages: new Map(pins),
    absent: [...pins].flatMap(([name, pin]) => (outcome.isAvailable(pin) ? [] : name)).toSorted(byBytes),
    ...placedTables(placements),
  });
  // The very first state is 0, so that the first install is generation 1.
  const baseline: WholeRecord | undefined = outcome.baseline && {
    ...record((last ?? -1) + 1, project, outcome.baseline),
    baseline: true,
    unadmitted: admission.unadmitted.before,
    checks: checksOf(project.pins, active, new Map()),
    adopted: [],
    saved: [],
  };
  const before = baseline ? [baseline] : [];
  if (intent.kind === "write-files") return { records: before, to: assertDefined(baseline ?? active).number };
  if (intent.kind === "rollback") return { records: before, to: intent.to.number };

  const written = new Set(plan.steps.map(({ path }) => path));
  const placedBefore = outcome.baseline ?? active?.placed;
  const next: WholeRecord = {
    ...record((last ?? 0) + 1, final, plan.placed),
    baseline: false,
    unadmitted: admission.unadmitted.after,
    checks: checksOf(final.pins, active, admission.checks),
    adopted: [...plan.placed].flatMap(([path, one]) =>
      placedBefore?.has(path) || written.has(path) || isComponent(one) ? [] : path,
    ),
    saved: savedBy(scope, plan, outcome.transaction),
  };
  // A change that only makes the disk match the two files has no decision of its own that a rollback could take
  // back. It is recorded as the baseline itself, or not at all if the active generation already says the same.
  const onlySyncs =
    final.file.text === project.file.text &&
    final.hasLockfile === project.hasLockfile &&
    final.personal?.own.file.text === project.personal?.own.file.text &&
    sameLockfiles(final, project) &&
    next.saved.length === 0;
  if (baseline && onlySyncs) return { records: [{ ...next, baseline: true }], to: next.number };
  if (baseline) {
    const number = baseline.number + 1;
    return { records: [baseline, { ...next, number, parent: baseline.number }], to: number };
  }
  const isRepair = active && onlySyncs && !requestsChangedOutside(project) && holdsTheSame(active, next);
  return isRepair ? { records: [], to: active.number } : { records: [next], to: next.number };
}

function holdsTheSame(left: WholeRecord, right: WholeRecord): boolean {
  return (
    left.placed.size === right.placed.size &&
    [...left.placed].every(([path, content]) => sameContent(content, right.placed.get(path))) &&
    // An edit of a live link moves no pin, but hosts read the generation's copy of its files.
    samePins(left.packages, right.packages) &&
    isDeepStrictEqual(left.personal?.committed, right.personal?.committed) &&
    isDeepStrictEqual([left.absent, left.unadmitted], [right.absent, right.unadmitted])
  );
}

function savedBy(scope: Scope, { steps }: Plan, transaction: string): WholeRecord["saved"] {
  return steps
    .filter(({ save }) => save)
    .map(({ path, before }) =>
      before?.type === "entry"
        ? { path, savedAs: savedPathOf(scope, transaction, fileOfPath(path, before)), entry: before }
        : { path, savedAs: savedPathOf(scope, transaction, path) },
    );
}

/** What was established just now, on top of what was established earlier of the same bytes and signers. */
function checksOf(
  pins: Pins,
  active: Generation | undefined,
  made: Admission["checks"],
): Map<string, Checks> {
  const checks = new Map<string, Checks>();
  for (const name of new Set([...(active?.checks.keys() ?? []), ...made.keys()])) {
    const pin = pins.get(name);
    if (!pin) continue;
    const earlier = isSameProof(active?.pins().get(name), pin) ? active?.checks.get(name) : {};
    const all = withoutEmpty({ ...earlier, ...made.get(name) });
    if (Object.keys(all).length > 0) checks.set(name, all);
  }
  return checks;
}

function placedTables(placements: Placements): Pick<WholeRecord, "placed" | "owners"> {
  const [placed, owners] = [new Map<string, Content>(), new Map<string, string>()];
  for (const [path, placement] of placements) {
    placed.set(path, placement.content);
    if (isComponent(placement)) owners.set(path, placement.name);
  }
  return { placed, owners };
}
