// What the policies make of things that no package placed, and the waivers that accept them.

import { finding, type RuleId } from "../manifest/audit-rules.js";
import { canonicalJson } from "../manifest/json.js";
import { hasComponents } from "../manifest/lockfile.js";
import { lockfileName } from "../manifest/names.js";
import type { Finding, Waiver } from "../manifest/public-types.js";
import { diskPath } from "../manifest/scope.js";
import type { Context } from "../platform/context.js";
import { firstFew, SkillpmError } from "../platform/errors.js";
import { sha256 } from "../platform/hash.js";
import { quotedCommand } from "../platform/hints.js";
import type { ProjectState } from "../project/state.js";
import type { Policy } from "../provenance/policy.js";
import { authoritiesOver, type PolicyFinding } from "../provenance/waivers.js";
import type { Unmanaged } from "./stock/item.js";
import type { Accounted } from "./stock/take.js";

interface Judging extends Accounted {
  project: ProjectState;
  policies: readonly Policy[];
  waive: (found: PolicyFinding) => Waiver | undefined;
  /** Whether to take stock, and to make the waivers, whatever the policies say. */
  wantsWaivers: boolean;
}

/** Gives the findings again, with all that no package placed judged by the strictest of the policies. */
export async function judgeUnmanaged(
  before: readonly PolicyFinding[],
  judging: Judging,
  context: Context,
): Promise<{ findings: PolicyFinding[]; waivers: Waiver[] }> {
  const { project, policies, waive, wantsWaivers } = judging;
  const saying = (level: string) => policies.filter(({ rules }) => rules.unmanaged === level);
  const [denying, warning] = [saying("deny"), saying("warn")];
  const demanding = [...denying, ...warning];
  const isStray = ({ finding: { rule } }: PolicyFinding) => rule === "unmanaged-skill";
  const others = before.filter((found) => !isStray(found));
  // To allow is to waive them all, so it takes a policy that could waive the warning.
  const isAllowed = authoritiesOver(undefined, policies).some(({ rules }) => rules.unmanaged === "allow");
  const unjudged = isAllowed ? others : [...before];
  // A printed waiver also serves a policy without the key, and only the stock has the digest that it is bound to.
  const mayBeWaived =
    unjudged.some((found) => isStray(found) && !waive(found)) &&
    policies.some(({ rules }) =>
      rules.ignore?.some(({ rule, digest }) => rule === "unmanaged-skill" && digest),
    );
  if (demanding.length === 0 && !wantsWaivers && !mayBeWaived) return { findings: unjudged, waivers: [] };

  const { items, skipsRoot } = await stockOf(others, judging, context);
  const strays = new Map(
    before.filter(isStray).map((found) => [diskPath(project.scope, found.finding.path), found.finding]),
  );
  const findings: PolicyFinding[] = [];
  const waivers: Waiver[] = [];
  const seen = new Set<string>();
  const digests = new Map<Finding | undefined, string>();
  for (const item of items) {
    const { kind, path, file, line, what, powers, content, uses } = item;
    const digest = `sha256:${sha256(canonicalJson([content, Object.fromEntries(uses)]))}`;
    if (seen.has(digest + path)) continue;
    seen.add(digest + path);
    const stray = strays.get(diskPath(project.scope, path));
    digests.set(stray, digest);
    /** One finding stands for all the policies. It is that of the first one which has no waiver for it. */
    const judge = (
      rule: RuleId,
      broken: readonly (Policy | undefined)[],
      say: (policy?: Policy) => Partial<Finding>,
    ) => {
      const all = broken.map((policy) => ({
        finding: { ...finding(rule, null, path, ""), ...say(policy), file, ...(line && { line }) },
        policy,
        digest,
      }));
      const reason = all.map((found) => waive(found)?.reason).find(Boolean);
      const found = all.find((one) => !waive(one)) ?? all[0];
      if (found) findings.push(found);
      waivers.push({ rule, path: globOf(path), digest, reason: reason ?? "In use before the policy" });
    };
    const message = stray?.message ?? describe(item);
    judge(
      kind === "skill" ? "unmanaged-skill" : "unmanaged-component",
      stray && !isAllowed ? [...demanding, undefined] : demanding,
      (policy) =>
        policy?.rules.unmanaged === "deny"
          ? { severity: "error", message: `${message}; ${policy.file} denies what is unmanaged` }
          : { message },
    );
    const deniedBy = (policy?: Policy) => powers.filter((power) => policy?.rules.denyPowers?.includes(power));
    const forbidding =
      denying.length > 0 || wantsWaivers ? policies.filter((one) => deniedBy(one).length > 0) : [];
    if (forbidding.length > 0)
      judge("policy-power", denying.length > 0 ? forbidding : [], (policy) => ({
        message: `${path} is ${what} and counts as having ${deniedBy(policy).join(", ")}, which ${policy?.file} denies`,
      }));
  }
  if (demanding.length > 0) return { findings: [...(skipsRoot ? unjudged : others), ...findings], waivers };
  return { findings: unjudged.map((found) => ({ ...found, digest: digests.get(found.finding) })), waivers };
}

/**
 * A package's components follow from its bytes. Without those, its own hooks and commands would look unmanaged, and
 * would bury the error that says why. They are left for the next audit only if this one fails anyway.
 */
async function stockOf(
  others: readonly PolicyFinding[],
  judging: Judging,
  context: Context,
): Promise<{ items: Unmanaged[]; skipsRoot: boolean }> {
  const { project, installed, waive, wantsWaivers } = judging;
  const unknown = [...project.enabled].flatMap(([name, pin]) =>
    hasComponents(pin) && !installed.get(name)?.inspection ? name : [],
  );
  const problem = `While ${firstFew(unknown, 3).join(", ")} ${unknown.length > 1 ? "are" : "is"} not installed as pinned, skillpm cannot tell which components no package placed.`;
  if (unknown.length > 0 && wantsWaivers)
    throw new SkillpmError("lock-mismatch", problem, `Run ${quotedCommand`install`} first.`);
  const standing = others.filter((found) => found.finding.severity === "error" && !waive(found));
  const skipsRoot = unknown.length > 0 && standing.length > 0;
  if (skipsRoot) context.warn("unmanaged-unknown", problem);
  const unreadable = new Set(
    standing.flatMap(({ finding: { rule, path } }) =>
      rule === "config-unreadable" ? path.split("#/", 1) : [],
    ),
  );
  const { takeStock } = await import("./stock/take.js");
  const items = await takeStock(project, judging, context, skipsRoot);
  return { items: items.filter(({ path }) => !unreadable.has(path)), skipsRoot };
}

function describe({ path, what, uses }: Unmanaged): string {
  const using = uses.size > 0 ? `, and it uses ${firstFew([...uses.keys()], 3).join(", ")}` : "";
  return `${path} is ${what}; nothing in ${lockfileName} placed it${using}`;
}

/** A glob has no escapes that every system reads alike, so `?` stands for each special character. The digest is exact. */
function globOf(path: string): string {
  const glob = path.replace(/[*?[\]{}()!+@|\\"^$\p{Cc}]|^~/gu, (mark) => (mark === "@" ? mark : "?"));
  return glob.length > 1024 ? "**" : glob;
}
