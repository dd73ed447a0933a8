import { isDeepStrictEqual } from "node:util";
import { describeChangedFiles } from "../../manifest/digest.js";
import { lockfileName, manifestFileName } from "../../manifest/names.js";
import { hasPluginDependencies } from "../../manifest/plugin-dependencies.js";
import type { Pin, Pins } from "../../manifest/schemas/lockfile.js";
import { installedDigest, sameTransforms } from "../../manifest/transforms.js";
import { blame, blaming } from "../../platform/blame.js";
import { assertDefined, groupBy, mapConcurrently } from "../../platform/collections.js";
import { hasCode, listed, listedBriefly, messageOf, SkillpmError } from "../../platform/errors.js";
import { quotedCommand } from "../../platform/hints.js";
import { sourcesAtOnce, withSource } from "../sources/open.js";
import type { StagingContext } from "../sources/source.js";
import { specOfPin } from "../sources/spec/spec.js";
import { joinPaths } from "../sources/spec/type.js";
import { type StagedPackage, stagePackages } from "./stage.js";

/** Stages exactly the pinned bytes, from their sources. */
export async function restorePins(pins: Pins, context: StagingContext): Promise<StagedPackage[]> {
  const choices = [...pins].map(([name, pin]) => ({
    name,
    kind: pin.kind,
    entry: pin.entry,
    path: assertDefined(joinPaths(pin.source.path)),
    request: pin.request,
    previous: pin,
    restores: true,
    followsPlugins: hasPluginDependencies(pin),
    spec: specOfPin(pin.source),
  }));
  const uncached: { name: string; message: string }[] = [];
  const groups = groupBy(choices, ({ spec }) => JSON.stringify(spec)).values();
  const results = await mapConcurrently(groups, sourcesAtOnce, (group) =>
    withSource(group[0].spec, context, (source) => stagePackages(source, group, context)).catch(
      (error: unknown) => {
        const names = group.map(({ name }) => name);
        const message = `${names.join(", ")}: ${messageOf(error)}`;
        if (error instanceof SkillpmError && error.code === "ref-not-found")
          throw blame(names, new SkillpmError(error.code, message, error.hint));
        if (!hasCode(error, "offline")) throw blame(names, error);
        uncached.push(...names.map((name) => ({ name, message })));
        return [];
      },
    ),
  );
  if (uncached.length > 0) throw blaming(uncached, notOnThisMachine);
  const staged = results.flat();
  for (const { name, pin } of staged) {
    const error = mismatchOf(name, pin, assertDefined(pins.get(name)));
    if (error) throw blame([name], error);
  }
  return staged;
}

function notOnThisMachine(uncached: readonly { message: string }[]): SkillpmError {
  const lines = [...new Set(uncached.map(({ message }) => message))].toSorted();
  return new SkillpmError(
    "offline",
    `These are not on this machine:${listed(lines)}`,
    "Run it without --offline.",
  );
}

function mismatchOf(name: string, found: Pin, locked: Pin): SkillpmError | undefined {
  if (found.digest !== locked.digest || !sameTransforms(found, locked)) {
    const files = listedBriefly(describeChangedFiles(locked.files, found.files));
    return new SkillpmError(
      "digest-mismatch",
      `${name}: ${locked.source.url} gives ${installedDigest(found)}, but ${lockfileName} pins ${installedDigest(locked)}.${files}`,
      locked.source.type === "git"
        ? `If ${lockfileName} was edited, restore it from version control. To pin what the source has now, run ${quotedCommand`update ${name}`}.`
        : `If the change is meant, run ${quotedCommand`update ${name}`}.`,
    );
  }
  if (!isDeepStrictEqual(found.dependencies, locked.dependencies)) {
    const message = `${lockfileName} gives ${name} other dependencies than its ${manifestFileName} does.`;
    return new SkillpmError("lock-mismatch", message, "Restore the lockfile from version control.");
  }
  return undefined;
}
