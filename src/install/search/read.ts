import { posix } from "node:path";
import { skillHeadBytes } from "../../manifest/frontmatter.js";
import { skillFileName } from "../../manifest/names.js";
import { assertDefined } from "../../platform/collections.js";
import { firstFew, SkillpmError } from "../../platform/errors.js";
import { readHeads } from "../../platform/tree.js";
import { mainCopies, matchOffers } from "../discover/match.js";
import { pathFrom } from "../discover/places.js";
import type { Offer } from "../discover/skills.js";
import type { Source } from "../sources/source.js";

/** What a search knows of a package without downloading any more than discovery did. */
export interface Glimpse {
  offer: Offer;
  /** The start of a skill's SKILL.md. */
  head: Buffer | undefined;
  /** The paths of its files, unless it lies in another source or on a site. */
  paths: readonly string[] | undefined;
}

/** The packages that a source puts forward: the main copy of each, and no fixtures or internal skills. */
export async function glimpsesOf(source: Source, offers: readonly Offer[]): Promise<Glimpse[]> {
  const { skill, path: base } = source.spec;
  const listable =
    skill === undefined
      ? offers.filter(({ visibility }) => visibility !== "nested")
      : assertDefined(matchOffers(offers, [skill], base).get(skill));
  if (skill !== undefined && listable.length === 0)
    throw new SkillpmError(
      "skill-not-found",
      `It has no skill "${skill}".`,
      "A branch, tag or commit goes after #, not @.",
    );
  const shown = mainCopies(listable).filter(({ passedOver }) => !passedOver || skill !== undefined);
  const index = source.listing ? undefined : await source.index(["."]);
  const glimpses = shown.map((offer): Glimpse => {
    const paths = offer.remote ? undefined : index?.under(offer.path);
    return { offer, head: undefined, paths: paths?.map((path) => pathFrom(offer.path, path)) };
  });
  if (!index) return glimpses;
  const skills: { glimpse: Glimpse; file: string }[] = [];
  for (const glimpse of glimpses.filter(({ offer }) => offer.kind === "skill" && !offer.problem)) {
    const end = await index.follow(posix.join(glimpse.offer.path, skillFileName));
    if ("path" in end) skills.push({ glimpse, file: end.path });
  }
  const files = skills.map(({ file }) => file);
  await readHeads(index.tree, files, skillHeadBytes, (at, head) => {
    assertDefined(skills[at]).glimpse.head = head;
  });
  return glimpses;
}

/** Discovery passes over a folder that it may not read, but a search must not call that "no match". */
export async function unreadFolders(source: Source): Promise<SkillpmError | undefined> {
  const entries = source.spec.type === "folder" ? [...(await source.index(["."])).tree.entries] : [];
  const unread = entries.flatMap(([path, type]) => (type === "unreadable" ? path : []));
  if (unread.length === 0) return undefined;
  return new SkillpmError(
    "io",
    `These folders cannot be read: ${firstFew(unread, 5).join(", ")}.`,
    "Check their permissions.",
  );
}
