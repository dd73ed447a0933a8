import { posix } from "node:path";
import { skillHeadBytes } from "../../manifest/frontmatter.js";
import { asText, isRecord } from "../../manifest/json.js";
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
import { isDevelopers, isFixture, pathFrom, rankOf } from "./places.js";

/** What a marketplace says of an extension. */
export interface Listing {
  /** The folder of the source that holds the marketplace. */
  marketplace?: string | undefined;
  entry?: Pin["entry"];
  /** Set if the marketplace points to another source for the extension. Its path is then a path in that source. */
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
  /**
   * How prominently it is offered. Selecting everything takes an `aside` offer only if there is no `plain` one. Those
   * are skills at the source's root or in its own agent folders, and extensions that its marketplace omits. A `nested`
   * offer is not listed: it is a skill inside another, or an extension whose name a marketplace entry has taken.
   */
  visibility: "plain" | "aside" | "nested";
  /** Why it is taken only when it is named. A `stray` is a document that is merely called SKILL.md. */
  passedOver?: "fixture" | "internal" | "stray" | undefined;
  /** Of several skills with one name, the one whose rank sorts first is the main copy. */
  rank?: string;
  /** What the marketplace that lists it calls itself. */
  marketplaceName?: string | undefined;
  /** Why it cannot be installed. */
  problem: string | undefined;
  /** Why it cannot be installed under its own name. */
  nameProblem: string | undefined;
  /** Set, for a user who is to choose, if the project has it already. */
  installed?: true;
}

/** Finds every skill and extension of a source, and throws if it has none of either. */
export async function discoverAll(source: Source): Promise<Offer[]> {
  const extensions = await discoverExtensions(source);
  const skills = await discover(source).catch((error: unknown) => {
    if (extensions.length > 0 && hasCode(error, "skill-not-found")) return [];
    throw error;
  });
  return [...skills, ...extensions];
}

/**
 * Finds every skill at or below the source's path, including broken ones. It downloads only their SKILL.md files,
 * unless `takesAll` says that all are about to be installed, in which case one download fetches the rest too.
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
  const within = (path: string) => pathFrom(base.path, path);
  if (takesAll && index.tree.expect) {
    const all = new Set(folders);
    const taken = folders.filter(
      (path) => visibilityOf(path, within(path), all) === "plain" && !isFixture(within(path)),
    );
    await index.tree.expect([...paths, ...taken.flatMap((path) => index.under(path))]);
  }
  const skills = await readSkillFiles(index, folders);
  const real = new Set(folders.filter((path) => !isStray(assertDefined(skills.get(path)))));
  const exists = (path: string) => index.tree.entries.has(posix.join(base.path, path));
  const offers = folders.map((path): Offer => {
    const read = assertDefined(skills.get(path));
    const skill = "problem" in read ? undefined : read;
    const file = posix.join(path, skillFileName);
    const passedOver = isFixture(within(path)) ? "fixture" : passedOverFor(read);
    const isLink = index.tree.entries.get(file) === "link";
    // A folder that only links to its SKILL.md usually lacks the skill's other files, so it is no main copy.
    const standing = !real.has(path) ? 3 : passedOver === "fixture" ? 2 : isLink ? 1 : 0;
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
      visibility: visibilityOf(path, within(path), real),
      passedOver,
      rank: `${standing} ${rankOf(within(path), exists)}`,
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

function visibilityOf(path: string, within: string, folders: ReadonlySet<string>): Offer["visibility"] {
  for (let parent = posix.dirname(path); parent !== "." && parent !== "/"; parent = posix.dirname(parent)) {
    if (folders.has(parent)) return "nested";
  }
  return path === "." || isDevelopers(within) ? "aside" : "plain";
}

function passedOverFor(read: SkillFile | Unreadable): Offer["passedOver"] {
  if (isStray(read)) return "stray";
  const metadata = "fields" in read ? read.fields.metadata : undefined;
  return isRecord(metadata) && /^true$/i.test(asText(metadata.internal)) ? "internal" : undefined;
}

/** A page of a documentation site has frontmatter too, but with a title instead of a name. */
function isStray(read: SkillFile | Unreadable): boolean {
  if ("problem" in read) return read.isAbsent === true;
  return "title" in read.fields && !("name" in read.fields);
}

function notFound({ spec }: Source, cause: string): SkillpmError {
  const place = spec.path && spec.path !== "." ? `${spec.path} in ${spec.source}` : spec.source;
  const hint = `A skill is a folder with a ${skillFileName}. Check the source, its ref and the path; an extension is chosen with -e.`;
  return new SkillpmError("skill-not-found", `No skill is in ${place}${cause}.`, hint);
}
