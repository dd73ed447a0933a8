import { posix } from "node:path";
import { developersFolders } from "../../agents/table.js";
import { skillHeadBytes } from "../../manifest/frontmatter.js";
import { holdsLitter, nameProblem, normaliseName, skillFileName } from "../../manifest/names.js";
import type { Pin } from "../../manifest/schemas/lockfile.js";
import { parseSkillFile, type SkillFile, type Unreadable } from "../../manifest/skill-file.js";
import { assertDefined, byBytes } from "../../platform/collections.js";
import { hasCode, SkillpmError } from "../../platform/errors.js";
import { readHeads } from "../../platform/tree.js";
import type { Source } from "../sources/source.js";
import type { SourceSpec } from "../sources/spec/type.js";
import type { TreeIndex } from "../sources/tree-index.js";
import { discoverExtensions } from "./extensions.js";

/** What a marketplace says of an extension. */
export interface Listing {
  /** The marketplace's folder in the source. */
  marketplace?: string | undefined;
  entry?: Pin["entry"];
  /** The other source that it is in. Its path is then a path there. */
  remote?: SourceSpec | undefined;
  version?: string | undefined;
}

/** A folder with a SKILL.md, or an extension. */
export interface Offer extends Listing {
  kind: Pin["kind"];
  name: string;
  path: string;
  description: string | undefined;
  version: string | undefined;
  /** `aside` is the source's root or one of its own agent folders; `nested` is part of another skill. */
  visibility: "plain" | "aside" | "nested";
  /** Why it cannot be installed. */
  problem: string | undefined;
  /** Why it cannot be installed under its own name. */
  nameProblem: string | undefined;
}

/** Every skill and extension. Throws if there is neither. */
export async function discoverAll(source: Source): Promise<Offer[]> {
  const extensions = await discoverExtensions(source);
  const skills = await discover(source).catch((error: unknown) => {
    if (extensions.length > 0 && hasCode(error, "skill-not-found")) return [];
    throw error;
  });
  return [...skills, ...extensions];
}

/**
 * Every skill at or below the source's path, broken ones too. Downloads their SKILL.md and nothing else, unless
 * all are about to be installed.
 */
export async function discover(source: Source, takesAll = false): Promise<Offer[]> {
  if (source.listing) return listedOffers(source, source.listing);
  const index = await source.index(["."]);
  const base = await index.follow(source.spec.path ?? ".");
  if ("problem" in base) throw notFound(source, `: "${source.spec.path}" ${base.problem}`);
  const paths = index.under(base.path).filter((path) => /(^|\/)skill\.md$/i.test(path) && !holdsLitter(path));
  const folders = paths
    .filter((path) => posix.basename(path) === skillFileName)
    .map((path) => posix.dirname(path));
  if (folders.length === 0) {
    throw notFound(
      source,
      paths[0] ? `: agents read only ${skillFileName}, in capitals, and not ${paths[0]}` : "",
    );
  }
  const all = new Set(folders);
  if (takesAll && index.tree.expect) {
    const taken = folders.filter((path) => visibilityOf(path, base.path, all) === "plain");
    await index.tree.expect([...paths, ...taken.flatMap((path) => index.under(path))]);
  }
  const skills = await readSkillFiles(index, folders);
  const offers = folders.map((path): Offer => {
    const read = assertDefined(skills.get(path));
    const skill = "problem" in read ? undefined : read;
    const file = posix.join(path, skillFileName);
    const name =
      normaliseName(skill?.name ?? "") ||
      normaliseName(path === "." ? source.folderName : posix.basename(path));
    const unsafe = nameProblem(name);
    return {
      kind: "skill",
      name,
      path,
      description: skill?.description,
      version: skill?.version,
      visibility: visibilityOf(path, base.path, all),
      problem: "problem" in read ? file + read.problem : undefined,
      nameProblem: unsafe && `${file}: the name "${name}" ${unsafe}`,
    };
  });
  return offers.toSorted((left, right) => byBytes(left.name, right.name) || byBytes(left.path, right.path));
}

function listedOffers(source: Source, listing: NonNullable<Source["listing"]>): Offer[] {
  const offers = listing
    .filter(({ name }) => [".", name].includes(source.spec.path ?? "."))
    .map(
      ({ name, description, problem }): Offer => ({
        kind: "skill",
        name,
        path: name,
        description,
        version: undefined,
        visibility: "plain",
        problem,
        nameProblem: undefined,
      }),
    );
  if (offers.length === 0) throw notFound(source, "");
  return offers.toSorted((left, right) => byBytes(left.name, right.name));
}

async function readSkillFiles(
  index: TreeIndex,
  folders: string[],
): Promise<Map<string, SkillFile | Unreadable>> {
  const skills = new Map<string, SkillFile | Unreadable>();
  const readable: { folder: string; from: string }[] = [];
  for (const folder of folders) {
    const end = await index.follow(posix.join(folder, skillFileName));
    if ("problem" in end) skills.set(folder, { problem: ` is a link that ${end.problem}` });
    else if (index.tree.entries.get(end.path) !== "file")
      skills.set(folder, { problem: " is not a regular file" });
    else readable.push({ folder, from: end.path });
  }
  const paths = readable.map(({ from }) => from);
  await readHeads(index.tree, paths, skillHeadBytes, (at, head) => {
    skills.set(assertDefined(readable[at]).folder, parseSkillFile(head));
  });
  return skills;
}

function visibilityOf(path: string, base: string, folders: ReadonlySet<string>): Offer["visibility"] {
  for (let parent = posix.dirname(path); parent !== "." && parent !== "/"; parent = posix.dirname(parent)) {
    if (folders.has(parent)) return "nested";
  }
  const within = base === "." ? path : path.slice(base.length + 1);
  return path === "." || developersFolders.some((folder) => within.startsWith(`${folder}/`))
    ? "aside"
    : "plain";
}

function notFound({ spec }: Source, cause: string): SkillpmError {
  const place = spec.path && spec.path !== "." ? `${spec.path} in ${spec.source}` : spec.source;
  const hint = `A skill is a folder with a ${skillFileName}. Check the source, its ref and the path; an extension is chosen with -e.`;
  return new SkillpmError("skill-not-found", `No skill is in ${place}${cause}.`, hint);
}
