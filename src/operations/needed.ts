import { chainTo, neededBy } from "../manifest/dependencies.js";
import type { Pins } from "../manifest/schemas/lockfile.js";
import { listed, SkillpmError, shellWord } from "../platform/errors.js";

/** Throws if a package that stays needs one that is to go. */
export function refuseNeeded(
  command: string,
  going: ReadonlySet<string>,
  staying: readonly string[],
  pins: Pins,
): void {
  const parents = neededBy(staying, pins);
  const chains = [...going].filter((name) => parents.has(name)).map((name) => chainTo(name, parents));
  if (chains.length === 0) return;
  const needers = staying.filter((root) =>
    [...neededBy([root], pins).keys()].some((name) => going.has(name)),
  );
  const line = ["skillpm", command, ...[...needers, ...going].map(shellWord)].join(" ");
  throw new SkillpmError(
    "package-needed",
    `Other packages still need that:${listed(chains.map((chain) => chain.join(" needs ")))}`,
    `To ${command} those too, run: ${line}`,
  );
}
