import { assertDefined } from "../../../platform/collections.js";
import { readObjects } from "../../../platform/committed.js";
import { SkillpmError } from "../../../platform/errors.js";
import type { Tree } from "../../../platform/tree.js";
import { objectSplitter } from "./objects.js";
import { parseListing } from "./tree.js";

/** All the files of a commit of the repository whose work tree starts at `top`. Nothing is fetched. */
export async function openCommitTree(top: string, commit: string): Promise<Tree> {
  const unreadable = () =>
    new SkillpmError(
      "io",
      `Git lacks some of the files of commit ${commit.slice(0, 7)}, as in a partial clone.`,
      `\`git diff --stat ${commit}\` fetches them.`,
    );
  const listing = await readObjects(top, ["ls-tree", "-r", "-z", "--full-tree", commit]);
  if (listing.failure) throw unreadable();
  const { entries, blobs } = parseListing(listing.stdout);
  const blobAt = (path: string) => assertDefined(blobs.get(path));
  const inputFor = (paths: readonly string[]) => paths.map((path) => `${blobAt(path).id}\n`).join("");
  const describe: Tree["describe"] = async (paths) => {
    const { stdout } = await readObjects(top, ["cat-file", "--batch-check", "--buffer"], {
      input: inputFor(paths),
    });
    const sizes = [...stdout.matchAll(/^\w+ blob (\d+)$/gm)];
    if (sizes.length !== paths.length) throw unreadable();
    return paths.map((path, at) => ({ size: Number(sizes[at]?.[1]), executable: blobAt(path).executable }));
  };
  return {
    entries,
    describe,
    async read(paths, open) {
      await describe(paths);
      const splitter = objectSplitter(open);
      await readObjects(top, ["cat-file", "--batch", "--buffer"], {
        input: inputFor(paths),
        onStdout: (chunk) => splitter.write(chunk),
      });
      if (splitter.count() !== paths.length) throw unreadable();
    },
  };
}
