import { isDeepStrictEqual } from "node:util";
import { describeChangedFiles } from "../../manifest/digest.js";
import { lockfileName, manifestFileName } from "../../manifest/names.js";
import { hasPluginDependencies } from "../../manifest/plugin-dependencies.js";
import type { Pin, Pins } from "../../manifest/schemas/lockfile.js";
import { installedDigest, sameTransforms } from "../../manifest/transforms.js";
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
  const uncached: string[] = [];
  const groups = groupBy(choices, ({ spec }) => JSON.stringify(spec)).values();
  const results = await mapConcurrently(groups, sourcesAtOnce, (group) =>
    withSource(group[0].spec, context, (source) => stagePackages(source, group, context)).catch(
      (error: unknown) => {
        const message = `${group.map(({ name }) => name).join(", ")}: ${messageOf(error)}`;
        if (error instanceof SkillpmError && error.code === "ref-not-found")
          throw new SkillpmError(error.code, message, error.hint);
        if (!hasCode(error, "offline")) throw error;
        uncached.push(message);
        return [];
      },
    ),
  );
  if (uncached.length > 0) {
    throw new SkillpmError(
      "offline",
      `These are not on this machine:${listed(uncached.toSorted())}`,
      "Run it without --offline.",
    );
  }
  const staged = results.flat();
  for (const { name, pin } of staged) refuseMismatch(name, pin, assertDefined(pins.get(name)));
  return staged;
}

function refuseMismatch(name: string, found: Pin, locked: Pin): void {
  if (found.digest !== locked.digest || !sameTransforms(found, locked)) {
    const files = listedBriefly(describeChangedFiles(locked.files, found.files));
    throw new SkillpmError(
      "digest-mismatch",
      `${name}: ${locked.source.url} gives ${installedDigest(found)}, but ${lockfileName} pins ${installedDigest(locked)}.${files}`,
      `If the change is meant, run ${quotedCommand`update ${name}`}.`,
    );
  }
  if (!isDeepStrictEqual(found.dependencies, locked.dependencies)) {
    const message = `${lockfileName} gives ${name} other dependencies than its ${manifestFileName} does.`;
    throw new SkillpmError("lock-mismatch", message, "Restore the lockfile from version control.");
  }
}
