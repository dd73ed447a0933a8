// The summary that opens every diff and every approval of an update.

import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isRecord } from "../manifest/json.js";
import { limits } from "../manifest/limits.js";
import { isLive, sameBytes } from "../manifest/lockfile.js";
import { describePackage } from "../manifest/package-summary.js";
import type { ChangeSummary, PowerChange, PowerUse } from "../manifest/public-types.js";
import type { LockedFile, Pin } from "../manifest/schemas/lockfile.js";
import { installedFiles } from "../manifest/transforms.js";
import { isUnattended } from "../manifest/vocabulary.js";
import { byBytes, groupBy } from "../platform/collections.js";
import { rethrowUnlessUserError } from "../platform/errors.js";
import { readBytes } from "../platform/files.js";
import { maskCommand } from "../platform/secrets.js";
import { runFileFinder } from "../provenance/run-files.js";
import { ofHooks } from "../provenance/uses.js";
import type { Inspection } from "./inspection.js";
import { asInspected } from "./inspection.js";
import type { Packages } from "./packages.js";
import type { Project } from "./project.js";

/** One side of a comparison. */
export interface Revision {
  /** Your own edits have none. */
  pin: Pin | undefined;
  files: readonly LockedFile[];
  /** The paths among `files` that are not regular files, such as links. */
  irregular?: ReadonlySet<string>;
  /** Undefined if its bytes are out of reach. */
  folder: string | undefined;
  inspection: Inspection | undefined;
}

/** A pin whose bytes were fetched, or are on this machine. */
export async function revisionAt(packages: Packages, name: string, pin: Pin): Promise<Revision> {
  const folder = await packages.folderOf(pin);
  return { pin, files: installedFiles(pin), folder, inspection: await packages.inspect(name, pin) };
}

export function unreadRevision(pin: Pin): Revision {
  return { pin, files: installedFiles(pin), folder: undefined, inspection: undefined };
}

/** How a pin differs from the one that the project had or, after a pull, from the one that is installed. */
export async function summariseUpdate(
  project: Project,
  packages: Packages,
  name: string,
  pin: Pin,
): Promise<ChangeSummary | undefined> {
  const old = [project.pins.get(name), project.activeState().pins.get(name)].find(
    (one) => one && !isLive(one) && !(sameBytes(one, pin) && isDeepStrictEqual(one.entry, pin.entry)),
  );
  if (!old) return undefined;
  // The policies have allowed only the new pin's source, so no other is asked.
  if (old.source.url === pin.source.url) await packages.prefetch([[name, old]]);
  // An earlier revision that cannot be read must not stand in the way of its successor.
  const read = (one: Pin) =>
    revisionAt(packages, name, one).catch((error: unknown) => {
      rethrowUnlessUserError(error);
      return unreadRevision(one);
    });
  return summarise(name, await read(old), await read(pin));
}

/** The files in which plugins say what their hooks and servers run. */
const definitionFile = /(^|\/)(\.?(mcp|lsp)|[\w.-]*hooks[\w.-]*|monitors)\.json$/i;

export function summarise(
  name: string,
  before: Revision | undefined,
  after: Revision | undefined,
): ChangeSummary {
  const changed = changedFiles(before?.files ?? [], after?.files ?? []);
  const [old, now] = [readUses(before), readUses(after)];
  const changedAmong = (files: Iterable<string>) =>
    [...files].filter((path) => changed.has(path)).toSorted(byBytes);
  const isComparable = [before, after].every((one) => !one || one.inspection);
  const powers = isComparable ? powerChanges(old, now, changedAmong) : null;
  const unattended = new Set([
    ...[old, now].flatMap(({ uses, filesRunBy }) => uses.flatMap((use) => [...filesRunBy(use)])),
    ...(powers ?? now.uses).flatMap(({ power, detail }) => (isUnattended(power) ? labelOf(detail) : [])),
  ]);
  const hasRuntimes = [...old.uses, ...now.uses].some(({ power }) => power === "hooks" || power === "mcp");
  const files = [...changed].map(([path, action]): ChangeSummary["files"][number] => {
    if (unattended.has(path) || (hasRuntimes && definitionFile.test(path)))
      return { path, action, runs: "unattended" };
    return { path, action, runs: old.scripts.has(path) || now.scripts.has(path) ? "script" : null };
  });
  const described = (one: Revision | undefined) =>
    one?.pin
      ? describePackage(
          name,
          one.inspection ? asInspected(one.pin, one.inspection) : { ...one.pin, powers: [] },
        )
      : null;
  return {
    from: described(before),
    to: described(after),
    powers,
    files: ["unattended", "script", null].flatMap((runs) => files.filter((file) => file.runs === runs)),
  };
}

function changedFiles(before: readonly LockedFile[], after: readonly LockedFile[]) {
  const [olds, news] = [before, after].map((files) => new Map(files.map((file) => [file.path, file])));
  const changed = new Map<string, ChangeSummary["files"][number]["action"]>();
  for (const path of [...new Set([...before, ...after].map((file) => file.path))].toSorted(byBytes)) {
    const [old, now] = [olds?.get(path), news?.get(path)];
    if (old?.hash !== now?.hash || old?.mode !== now?.mode)
      changed.set(path, !old ? "added" : now ? "modified" : "removed");
  }
  return changed;
}

/** A detail starts with the file, event or server that it belongs to. */
function labelOf(detail: string): string {
  return detail.split(": ", 1)[0] ?? "";
}

const keyOf = ({ power, detail }: PowerUse) => `${power} ${detail}`;

export function usesBeyond(these: readonly PowerUse[], those: readonly PowerUse[]): PowerUse[] {
  const known = new Set(those.map(keyOf));
  return these.filter((use) => !known.has(keyOf(use)));
}

interface Uses {
  /** All but the scripts. */
  uses: PowerUse[];
  scripts: ReadonlySet<string>;
  filesRunBy: (use: PowerUse) => Iterable<string>;
  /** The occasions on which a hook runs, as a text to compare. */
  matchersOf: (use: PowerUse) => string;
}

function readUses(revision: Revision | undefined): Uses {
  const { files = [], folder, inspection, irregular } = revision ?? {};
  const all = inspection?.uses ?? [];
  const scripts = new Set(all.flatMap(({ power, detail }) => (power === "scripts" ? detail : [])));
  const find = runFileFinder({
    paths: files.map(({ path }) => path),
    scripts,
    textOf(path) {
      if (folder === undefined || irregular?.has(path)) return "";
      const bytes = readBytes(join(folder, path), { length: limits.manifestBytes });
      return bytes.includes(0) ? "" : bytes.toString();
    },
  });
  const { hooks = [], whole } = inspection?.facts.extension ?? {};
  const occasions = [...hooks, ...(whole?.hooks ?? [])].flatMap((hook) =>
    [hook.item.hooks ?? hook.item].flat().flatMap((item: unknown) =>
      isRecord(item)
        ? ofHooks([{ ...hook, item }]).map(({ detail }) => ({
            detail: maskCommand(detail),
            when: JSON.stringify([hook.item.matcher ?? "", item.if ?? ""]),
          }))
        : [],
    ),
  );
  const byDetail = groupBy(occasions, ({ detail }) => detail);
  return {
    uses: all.filter(({ power }) => power !== "scripts"),
    scripts,
    filesRunBy: ({ power, detail }) =>
      isUnattended(power) ? find(detail.slice(labelOf(detail).length)) : [],
    matchersOf: ({ detail }) => [...new Set(byDetail.get(detail)?.map(({ when }) => when))].toSorted().join(),
  };
}

/** A server has a name, and so can change. Any other use is known only by its command, so a new command is a new use. */
function powerChanges(
  old: Uses,
  now: Uses,
  changedAmong: (files: Iterable<string>) => string[],
): PowerChange[] {
  const [added, removed] = [usesBeyond(now.uses, old.uses), usesBeyond(old.uses, now.uses)];
  const servers = (uses: PowerUse[]) =>
    groupBy(
      uses.filter(({ power }) => power === "mcp"),
      ({ detail }) => labelOf(detail),
    );
  const [newServers, oldServers] = [servers(added), servers(removed)];
  const isRewritten = ({ power, detail }: PowerUse) =>
    power === "mcp" && [newServers, oldServers].every((group) => group.get(labelOf(detail))?.length === 1);
  const change = (action: PowerChange["action"], use: PowerUse): PowerChange => ({
    action,
    power: use.power,
    detail: use.detail,
    was: null,
    matcherChanged: false,
    files: action === "removed" ? [] : changedAmong(now.filesRunBy(use)),
  });
  const kept = usesBeyond(now.uses, added).map((use) => ({
    ...change("changed", use),
    matcherChanged: old.matchersOf(use) !== now.matchersOf(use),
    files: changedAmong(new Set([...old.filesRunBy(use), ...now.filesRunBy(use)])),
  }));
  return [
    ...kept.filter(({ matcherChanged, files }) => matcherChanged || files.length > 0),
    ...added.filter(isRewritten).map((use) => ({
      ...change("changed", use),
      was: oldServers.get(labelOf(use.detail))?.[0].detail ?? null,
    })),
    ...added.filter((use) => !isRewritten(use)).map((use) => change("added", use)),
    ...removed.filter((use) => !isRewritten(use)).map((use) => change("removed", use)),
  ];
}
