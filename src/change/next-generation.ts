import { isDeepStrictEqual } from "node:util";
import { lastNumber } from "../activation/history/generations.js";
import type { Compare } from "../activation/plan/compare.js";
import type { Plan } from "../activation/plan/plan.js";
import { savedPathOf } from "../activation/transaction/saved.js";
import { parseEntryPath } from "../manifest/config/entries.js";
import { formats } from "../manifest/formats.js";
import { withoutEmpty } from "../manifest/json.js";
import { samePins } from "../manifest/lockfile.js";
import { parseProjectFile } from "../manifest/project-file.js";
import type { Checks, Generation } from "../manifest/schemas/generation.js";
import type { Pin, Pins } from "../manifest/schemas/lockfile.js";
import type { Scope } from "../manifest/scope.js";
import { assertDefined, sortedEntries } from "../platform/collections.js";
import type { Current } from "../project/project.js";
import { isSameProof } from "../provenance/signers.js";
import type { Admission } from "./admit.js";
import { type Candidate, type Owned, restorable } from "./candidate.js";

interface RecordInput {
  scope: Scope;
  command: string;
  transaction: string;
  filesOnly: boolean;
  current: Current;
  candidate: Candidate;
  plan: Plan;
  /** What is in place now, if that must be recorded as a baseline. */
  found: Owned["placed"] | undefined;
  unadmitted: Admission["unadmitted"];
  checks: Admission["checks"];
  isAtHand: (pin: Pin) => boolean;
}

export function pinsChangedOutside({ active, activePins, pins }: Current): boolean {
  return !active || !samePins(activePins, pins);
}

export function requestsChangedOutside({ active, project }: Current): boolean {
  if (active?.projectFile === project.text) return false;
  return !isDeepStrictEqual(restorable(parseProjectFile(active?.projectFile ?? null)), restorable(project));
}

/** What the active generation placed, and every pin that turns out to be in place already. */
export function adopt({ placed, pinned }: Owned, compare: Compare): Owned["placed"] {
  return new Map([
    ...placed,
    ...[...pinned].filter(([path, placement]) => compare(path, placement).differences.length === 0),
  ]);
}

/** The records that a change adds, and the generation that it makes active. */
export function recordsFor(input: RecordInput): { records: Generation[]; to: number } {
  const { scope, current, candidate, plan, transaction, found } = input;
  const { active } = current;
  const currentPins = current.lockText === null ? null : current.pins;
  const saved = plan.moves
    .filter(({ save }) => save)
    .map(({ path, before }) =>
      before?.type === "entry"
        ? { path, savedAs: savedPathOf(scope, transaction, parseEntryPath(path).file), entry: before }
        : { path, savedAs: savedPathOf(scope, transaction, path) },
    );
  const { placed, owners } = recorded(plan.placed);
  const known = new Set([
    ...(found?.keys() ?? Object.keys(active?.placed ?? {})),
    ...plan.moves.map(({ path }) => path),
  ]);
  const adopted = Object.keys(placed).filter((path) => !known.has(path) && !(path in owners));
  const last = lastNumber(scope, current.pointer);
  const record = (
    number: number,
    projectFile: string | null,
    pins: Pins | null,
    more: Partial<Generation>,
  ): Generation => ({
    generationVersion: formats.generation.version,
    number,
    parent: active?.number ?? null,
    time: new Date().toISOString(),
    command: input.command,
    baseline: false,
    filesOnly: input.filesOnly,
    projectFile,
    packages: pins && Object.fromEntries(pins),
    absent: sortedEntries(pins ?? new Map<string, Pin>())
      .filter(([, pin]) => !input.isAtHand(pin))
      .map(([name]) => name),
    unadmitted: input.unadmitted.after,
    checks: checksOf(pins, current, input.checks),
    placed,
    owners,
    adopted: [],
    saved: [],
    ...more,
  });
  // The very first state is 0, so that the first install is generation 1.
  const baseline =
    found &&
    record((last ?? -1) + 1, current.project.text, currentPins, {
      baseline: true,
      unadmitted: input.unadmitted.before,
      checks: checksOf(currentPins, current, new Map()),
      ...recorded(found),
    });
  if (candidate.locks)
    return { records: baseline ? [baseline] : [], to: assertDefined(baseline ?? active).number };
  if (candidate.rollback) return { records: baseline ? [baseline] : [], to: candidate.rollback.to.number };

  const next = record((last ?? 0) + 1, candidate.project.text, candidate.pins, { adopted, saved });
  // Making the disk match the files, and nothing else, decides nothing that could be rolled back.
  const keepsFiles =
    candidate.project.text === current.project.text &&
    (candidate.pins && currentPins ? samePins(candidate.pins, currentPins) : candidate.pins === currentPins);
  const onlySyncs = keepsFiles && saved.length === 0;
  if (baseline && onlySyncs) return { records: [{ ...next, baseline: true }], to: next.number };
  if (baseline) {
    const number = baseline.number + 1;
    return { records: [baseline, { ...next, number, parent: baseline.number }], to: number };
  }
  const isRepair =
    active &&
    onlySyncs &&
    !requestsChangedOutside(current) &&
    isDeepStrictEqual(
      [active.placed, active.absent, active.unadmitted],
      [placed, next.absent, next.unadmitted],
    );
  return isRepair ? { records: [], to: active.number } : { records: [next], to: next.number };
}

/** What was established just now, and else what was of the same bytes before. */
function checksOf(
  pins: Pins | null,
  { active, activePins }: Current,
  made: Admission["checks"],
): Record<string, Checks> {
  const earlier = new Map(Object.entries(active?.checks ?? {}));
  const entries = sortedEntries(pins ?? new Map<string, Pin>()).map(([name, pin]): [string, Checks] => [
    name,
    withoutEmpty({ ...(isSameProof(activePins.get(name), pin) ? earlier.get(name) : {}), ...made.get(name) }),
  ]);
  return withoutEmpty(Object.fromEntries(entries));
}

function recorded(placements: Owned["placed"]): Pick<Generation, "placed" | "owners"> {
  return {
    placed: Object.fromEntries([...placements].map(([path, { content }]) => [path, content])),
    owners: Object.fromEntries(
      [...placements].flatMap(([path, { name, isComponent }]) => (isComponent ? [[path, name]] : [])),
    ),
  };
}
