import { assertDefined, mapConcurrently } from "../../platform/collections.js";
import { SkillpmError } from "../../platform/errors.js";
import { sourcesAtOnce, withSource } from "../sources/open.js";
import type { Source, StagingContext } from "../sources/source.js";
import { withOutsideFiles } from "./outside.js";
import type { SelectedPackage, StagedPackage } from "./stage.js";
import { stagePackages } from "./stage.js";

/**
 * Stages packages like `stagePackages`, but follows a marketplace entry that points to another source. The results are
 * in the order of `choices`.
 */
export async function stageSelected(
  source: Source,
  choices: readonly SelectedPackage[],
  context: StagingContext,
): Promise<StagedPackage[]> {
  const local = choices.filter(({ remote }) => !remote);
  const here = (
    await withOutsideFiles(source, await stagePackages(source, local, context), context)
  ).values();
  const there = await mapConcurrently(choices, sourcesAtOnce, async (choice) => {
    const { remote, marketplace = ".", name } = choice;
    if (!remote) return undefined;
    const listed = { ...choice, listedIn: source.pinAt(marketplace) };
    const [staged] = await withSource(remote, context, (followed) => {
      const pinned = followed.pinAt(choice.path);
      if (remote.integrity && "integrity" in pinned && pinned.integrity !== remote.integrity) {
        const message = `${name}: ${remote.url} gives ${pinned.integrity}, but its marketplace says ${remote.integrity}.`;
        throw new SkillpmError(
          "digest-mismatch",
          message,
          "The file was damaged or replaced. Tell its publisher.",
        );
      }
      return stagePackages(followed, [listed], context);
    });
    return staged;
  });
  return there.map((staged) => staged ?? assertDefined(here.next().value));
}
