import { inMebibytes, limits, overLimit } from "../../manifest/limits.js";
import { nameProblem, normaliseName } from "../../manifest/names.js";
import type { OfferedPackage } from "../../manifest/public-types.js";
import { textOf } from "../../manifest/skill-file.js";
import { plainName } from "../../manifest/vocabulary.js";
import { assertDefined } from "../../platform/collections.js";
import { readHeads } from "../../platform/tree.js";
import { describeSpec } from "../resolve/constraints.js";
import type { TreeIndex } from "../sources/tree-index.js";
import type { Offer } from "./skills.js";

export function extensionOffer(
  written: string,
  path: string,
  { description, version }: Record<string, unknown>,
): Offer {
  const name = normaliseName(written);
  const problem = extensionNameProblem(name);
  return {
    kind: "extension",
    name,
    path,
    description: textOf(description),
    version: textOf(version),
    visibility: "plain",
    problem: undefined,
    nameProblem: problem && `${path}: the name "${name}" ${problem}`,
  };
}

/** An extension's name goes into hooks' command lines, so it has stricter rules than a skill's name. */
export function extensionNameProblem(name: string): string | undefined {
  return nameProblem(name) ?? (plainName.test(name) ? undefined : 'may have only a-z, digits, "-" and "."');
}

/** Reads manifests in one download, following any links. A path that leads to no regular file is left out. */
export async function readFollowing(
  index: TreeIndex,
  paths: readonly string[],
): Promise<Map<string, Buffer>> {
  const readable: { path: string; from: string }[] = [];
  for (const path of paths) {
    const end = await index.follow(path);
    if ("path" in end && index.tree.entries.get(end.path) === "file") readable.push({ path, from: end.path });
  }
  const texts = new Map<string, Buffer>();
  await readHeads(
    index.tree,
    readable.map(({ from }) => from),
    limits.manifestBytes + 1,
    (at, head) => {
      const { path } = assertDefined(readable[at]);
      if (head.length > limits.manifestBytes) throw overLimit(path, inMebibytes(limits.manifestBytes));
      texts.set(path, head);
    },
  );
  return texts;
}

export function offeredPackage({
  name,
  path,
  kind,
  remote,
  description,
  version,
  problem,
  nameProblem,
  installed,
}: Offer): OfferedPackage {
  return {
    name,
    path,
    kind,
    remote: remote ? describeSpec({ ...remote, path: undefined }) : null,
    description: description ?? null,
    version: version ?? null,
    problem: problem ?? nameProblem ?? null,
    ...(installed && { installed }),
  };
}
