// Tells why there is no solution, or why a solution has an older version.

import compare from "semver/functions/compare.js";
import greater from "semver/functions/gt.js";
import { projectFileName } from "../../manifest/names.js";
import { groupBy } from "../../platform/collections.js";
import { firstFew } from "../../platform/errors.js";
import { rangeOf } from "../sources/releases.js";
import { describeConstraint, homeOf } from "./constraints.js";
import type { DeadEnd, Rejection } from "./problem.js";
import type { Choice } from "./search.js";
import { isContested, proofOf } from "./solve.js";
import type { PackageVersion, Wanted } from "./supply.js";

export type Conflict = DeadEnd<Wanted, PackageVersion>;
type Say = (need: Wanted) => string;

/** A longer explanation keeps this many sentences from each end. */
const shownAtEachEnd = 4;

/** A chain of "Because …" that starts at the conflict and ends at the project. */
export function explainConflict(conflict: Conflict, held: ReadonlySet<string>): string[] {
  const proof = proofOf(conflict);
  const say = wordingFor(proof);
  // A step that only states a fact gets no sentence. The steps that rest on it give the fact in its place.
  const facts = new Map<Conflict, string[]>();
  const sentences: string[] = [];
  let last: Conflict | undefined;
  for (const step of proof) {
    const causes = [...new Set(step.rejections.flatMap(({ cause }) => cause ?? []))];
    const own = premisesOf(step, say, held);
    const earlier = causes.flatMap((cause) =>
      cause === last ? [] : (facts.get(cause) ?? conclusionOf(cause, say)),
    );
    const premises = isContested(step) ? [...earlier, ...own] : [...own, ...earlier];
    const opening = last && causes.includes(last) ? "And because" : "Because";
    if (step === conflict) {
      const asked = `${projectFileName} asks for ${joined(step.needs.map(say), "and")}`;
      sentences.push(
        `${opening} ${joined([...premises, asked], "and")}, ${step.needs.length > 1 ? "they cannot be installed together" : "it cannot be installed"}.`,
      );
    } else if (causes.length === 0) {
      facts.set(step, premises);
    } else {
      sentences.push(`${opening} ${joined(premises, "and")}, ${conclusionOf(step, say)}.`);
      last = step;
    }
  }
  const skipped = sentences.length - 2 * shownAtEachEnd;
  if (skipped > 1) sentences.splice(shownAtEachEnd, skipped, `(${skipped} more steps)`);
  return sentences;
}

/** Without a word, a package that is not at its newest would look like one that has nothing newer. */
export function olderVersionsIn(chosen: ReadonlyMap<string, Choice<Wanted, PackageVersion>>): string[] {
  return [...chosen].flatMap(
    ([
      name,
      {
        version: { release },
        rejections,
      },
    ]) => {
      const newer = rejections.find(
        ({ version, declared }) =>
          release &&
          (version.error || (declared.length > 0 && version.release && greater(version.release, release))),
      );
      if (!newer) return [];
      const { version, declared } = newer;
      if (version.error)
        return `${name} is at ${release}, since a newer version fails: ${version.error.message}`;
      const needs = joined(declared.map(shortly), "and");
      const [other] = declared.flatMap((need) => {
        const taken = chosen.get(need.name)?.version;
        return taken?.release && !taken.meets(need) ? `while ${need.name} is at ${taken.release}` : [];
      });
      return `${name} is at ${release}, since ${version.release} needs ${needs}, ${other ?? "which this project cannot have"}.`;
    },
  );
}

/** A name and its range are enough, unless the conflict is over where the name comes from. */
function wordingFor(proof: readonly Conflict[]): Say {
  const needs = groupBy(
    proof.flatMap((step) => [...step.needs, ...step.unmet]),
    ({ name }) => name,
  );
  const placeOf = ({ spec }: Wanted) => `${homeOf(spec.url)} ${spec.path ?? "."}`;
  return (need) => {
    const all = (needs.get(need.name) ?? []).filter(({ plugin }) => !plugin);
    const isPlain = all.every((other) => homeOf(other.spec.url) === homeOf(need.spec.url));
    const isAmbiguous = all.some(
      (other) => shortly(other) === shortly(need) && placeOf(other) !== placeOf(need),
    );
    return isPlain && !isAmbiguous ? shortly(need) : `${need.name} from ${describeConstraint(need)}`;
  };
}

function shortly({ name, spec, plugin }: Wanted): string {
  const range = plugin?.range ?? rangeOf(spec);
  if (range !== undefined) return `${name} ${range}`;
  const ref = spec.ref ?? spec.refAndPath;
  return ref === undefined ? name : `${name}${spec.type === "npm" ? "@" : "#"}${ref}`;
}

/** What the step knows of the versions of its own name. */
function premisesOf(step: Conflict, say: Say, held: ReadonlySet<string>): string[] {
  const { name, rejections } = step;
  const own = [...new Set(step.needs.filter((need) => need.name === name).map(say))];
  const needing = rejections.filter(({ declared }) => declared.length > 0);
  const [only] = rejections;
  if (held.has(name) && only && isContested(step)) {
    const unmet = only.missed ? `, which is not ${say(only.missed)}` : "";
    return [`${name} must stay at ${only.version.release ?? "its pin"}${unmet}`];
  }
  if (isContested(step)) {
    const unmet = rejections.flatMap(({ cause }) => cause?.unmet.filter((need) => need.name === name) ?? []);
    return [absenceOf(name, unmet.length === 0 ? own : [...own, [...new Set(unmet.map(say))].join(" or ")])];
  }
  const groups = groupBy(needing, ({ declared }) => joined(declared.map(say), "and"));
  const premises = [...groups].map(([needs, group]) => {
    const releases = releasesOf(group);
    const isAll = group.length === rejections.filter(({ missed }) => !missed).length;
    if (releases.length === 0) return `${name} needs ${needs}`;
    if (releases.length === 1) return `${name} ${releases[0]} needs ${needs}`;
    if (isAll && own.length === 1) return `every version of ${own[0]} needs ${needs}`;
    return releases.length > 3
      ? `${releases.length} versions of ${name} from ${releases[0]} to ${releases.at(-1)} need ${needs}`
      : `${name} ${joined(releases, "and")} need ${needs}`;
  });
  return firstFew(premises, 4, ` such needs of ${name} fail`).map((premise) => premise.replace(/^and /, ""));
}

function releasesOf(rejections: readonly Rejection<Wanted, PackageVersion>[]): string[] {
  return [...new Set(rejections.flatMap(({ version }) => version.release ?? []))].toSorted(compare);
}

function conclusionOf(step: Conflict, say: Say): string {
  const { name, needs, unmet } = step;
  // The reader cares for the package that makes the demand, and not for the one that is fought over.
  const about = (isContested(step) && needs.find((need) => need.name !== name)?.name) || name;
  const subject = [...new Set(needs.filter((need) => need.name === about).map(say))].join(" as ");
  const others = needs.filter((need) => need.name !== about).map(say);
  const company = others.length > 0 ? ` with ${joined(others, "and")}` : "";
  return unmet.length > 0
    ? `${subject}${company} needs ${joined(unmet.map(say), "or")}`
    : `${subject} cannot be installed${company}`;
}

/** Says that no version meets these needs on one name. The name is given once if each is a plain range. */
function absenceOf(name: string, needs: readonly string[]): string {
  if (needs.length === 1) return `there is no ${needs[0]}`;
  const isPlain = needs.every((need) => need.startsWith(`${name} `) && !need.startsWith(`${name} from `));
  const parts = isPlain
    ? needs.map((need) => need.replaceAll(` or ${name} `, " or ").slice(name.length + 1))
    : needs;
  return `no version${isPlain ? ` of ${name}` : ""} is ${parts.length === 2 ? "both" : "at once"} ${joined(parts, "and")}`;
}

/** A list in a sentence. Even two items get a comma if the first has an "and" of its own. */
export function joined(items: readonly string[], word: "and" | "or"): string {
  const all = firstFew([...new Set(items)], 8).map((item) => item.replace(/^and /, ""));
  const last = all.pop() ?? "";
  const comma = all.length > 1 || all.some((item) => item.includes(" and ")) ? "," : "";
  return all.length === 0 ? last : `${all.join(", ")}${comma} ${word} ${last}`;
}
