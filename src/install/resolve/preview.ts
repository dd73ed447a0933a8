// Stages one package as an install would, for a look at it.

import type { Pins } from "../../manifest/schemas/lockfile.js";
import { assertDefined } from "../../platform/collections.js";
import { hasCode, SkillpmError } from "../../platform/errors.js";
import { quotedCommand } from "../../platform/hints.js";
import { didYouMean } from "../../platform/spelling.js";
import { installLine, standingFinder } from "../discover/installed.js";
import { matchOffers } from "../discover/match.js";
import { refuseUnmatched, type Selection, selectFrom } from "../discover/select.js";
import { discoverAll } from "../discover/skills.js";
import { withSource } from "../sources/open.js";
import type { Source, StagingContext } from "../sources/source.js";
import { typedSource } from "../sources/spec/spec.js";
import { refuseSecondName, sourceWithName, writtenSource } from "../sources/spec/written.js";
import { stageSelected } from "../stage/follow.js";
import { licenceOf } from "../stage/licence.js";
import { withMissingReported } from "../stage/missing.js";
import { evidenceFor } from "../stage/npm-provenance.js";
import type { StagedPackage } from "../stage/stage.js";
import { selectedPackage } from "./add.js";

export interface Wanted {
  /** A source, which may end in `@name` if neither of the others is given. */
  name: string;
  skill?: string | undefined;
  extension?: string | undefined;
}

export interface Previewed {
  staged: StagedPackage;
  license: string | null;
  installed: boolean;
  install: string;
}

/** `pins` are the project's. They decide the line that installs the package, but not which bytes are shown. */
export function stagePreview(wanted: Wanted, pins: Pins, context: StagingContext): Promise<Previewed> {
  const { scope } = context;
  const { spec, typed } =
    (wanted.skill ?? wanted.extension) === undefined
      ? sourceWithName(wanted.name, scope)
      : { spec: typedSource(wanted.name, undefined, scope), typed: wanted.name };
  return withSource(spec, context, async (opened) => {
    if ((wanted.skill ?? wanted.extension) !== undefined) refuseSecondName(opened.spec);
    const source = { ...opened, spec: { ...opened.spec, skill: undefined } };
    const written = writtenSource(source.spec, scope, typed);
    const selection: Selection = {
      ...(await selectorsOf(opened, wanted, written, context)),
      all: false,
      exclude: [],
      as: undefined,
      choose: undefined,
    };
    const matched = new Set<string>();
    const { offers, selected } = await selectFrom(
      source,
      selection,
      { matched, pins: new Map() },
      context,
    ).catch((error: unknown) => {
      // These hints would name flags that only an install has.
      if (!(error instanceof SkillpmError) || !hasCode(error, "choice-needed", "name-conflict")) throw error;
      throw new SkillpmError(error.code, error.message, chooseOne(written));
    });
    refuseUnmatched(selection, matched, offers);
    if (selected.length > 1)
      throw new SkillpmError("usage", "One package can be shown at a time.", chooseOne(written));
    const offer = assertDefined(selected[0]);
    const choice = selectedPackage(source, offer, selection, new Map());
    const staged = assertDefined(
      withMissingReported(await stageSelected(source, [choice], context), pins)[0],
    );
    const { pin, facts } = staged;
    const evidence = pin.source.type === "npm" ? await evidenceFor(pin.source, context) : {};
    const standing = standingFinder(scope, pins, source.spec, offers)(offer);
    return {
      staged: {
        ...staged,
        pin: { ...pin, ...evidence },
        // A plugin may be described only in its marketplace.
        facts: { ...facts, description: facts.description ?? offer.description },
      },
      license: await licenceOf(staged, source),
      installed: standing.installed,
      install: installLine(written, offer.kind, standing),
    };
  });
}

function chooseOne(source: string): string {
  return `Name one, as in ${quotedCommand`info ${source} -s <name>`}, by its name or its path, or with -e for an extension.`;
}

/** The name after `@` is a skill's or, if the source has no such skill, an extension's. */
async function selectorsOf(
  source: Source,
  { skill, extension }: Wanted,
  written: string,
  context: StagingContext,
): Promise<Pick<Selection, "skills" | "extensions">> {
  const { skill: name, path } = source.spec;
  if (name === undefined || (skill ?? extension) !== undefined)
    return {
      skills: skill === undefined ? [] : [skill],
      extensions: extension === undefined ? [] : [extension],
    };
  const offers = await discoverAll(source).catch((error: unknown) => {
    // It may still be a plugin that has no manifest.
    if (hasCode(error, "skill-not-found")) return [];
    throw error;
  });
  const has = (kind: string) =>
    matchOffers(
      offers.filter((offer) => offer.kind === kind),
      [name],
      path,
    ).get(name)?.length !== 0;
  if (has("skill") && has("extension"))
    context.warn(
      "namesake",
      `This is the skill ${name}. For the extension of that name, run ${quotedCommand`info ${written} -e ${name}`}.`,
    );
  if (has("skill")) return { skills: [name], extensions: [] };
  if (has("extension") || offers.length === 0) return { skills: [], extensions: [name] };
  const names = offers.map((offer) => offer.name);
  throw new SkillpmError(
    "skill-not-found",
    `${written} has no skill or extension "${name}".`,
    `${didYouMean(name, names)}${quotedCommand`search ${name} --in ${written}`} looks for it.`,
  );
}
