import { assertDefined, mapConcurrently } from "../../platform/collections.js";
import { SkillpmError } from "../../platform/errors.js";
import { sourcesAtOnce, withSource } from "../sources/open.js";
import type { Source, Workspace } from "../sources/source.js";
import type { Choice, StagedPackage } from "./stage.js";
import { stagePackages } from "./stage.js";

/**
 * As stagePackages, and where a marketplace's entry leads to another source, from that one. Keeps the order.
 */
export async function stageChoices(
  source: Source,
  choices: readonly Choice[],
  workspace: Workspace,
): Promise<StagedPackage[]> {
  const here = (
    await stagePackages(
      source,
      choices.filter(({ remote }) => !remote),
      workspace,
    )
  ).values();
  const there = await mapConcurrently(choices, sourcesAtOnce, async (choice) => {
    const { remote, marketplace = ".", name } = choice;
    if (!remote) return undefined;
    const listed = { ...choice, listedIn: source.pinAt(marketplace) };
    const [staged] = await withSource(remote, workspace, (followed) => {
      const pinned = followed.pinAt(choice.path);
      if (remote.integrity && "integrity" in pinned && pinned.integrity !== remote.integrity) {
        const message = `${name}: ${remote.url} gives ${pinned.integrity}, but its marketplace says ${remote.integrity}.`;
        throw new SkillpmError(
          "digest-mismatch",
          message,
          "The file was damaged or replaced. Tell its publisher.",
        );
      }
      return stagePackages(followed, [listed], workspace);
    });
    return staged;
  });
  return there.map((staged) => staged ?? assertDefined(here.next().value));
}
