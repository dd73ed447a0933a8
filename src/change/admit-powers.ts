import { projectFileName } from "../manifest/names.js";
import type { ProjectFile } from "../manifest/project-file.js";
import type { PowerUse } from "../manifest/public-types.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { powerNames, unattendedPowers } from "../manifest/vocabulary.js";
import type { Context } from "../platform/context.js";
import { firstFew, listed, SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { approvalFor, approvalsOf, unapprovedPowers, withApprovals } from "../provenance/approvals.js";
import { powersOf } from "../provenance/powers.js";
import type { ApprovalRequest, ChangeOptions } from "../types.js";

const shownUses = 20;

/** Checks the words of `--allow`. */
export function checkAllowed(allow: readonly string[] = []): void {
  const unknown = allow.find((word) => ![...powerNames, "all", "signer-change"].includes(word));
  if (unknown === undefined) return;
  throw new SkillpmError(
    "usage",
    `"${unknown}" is not a power.`,
    `Write the source first, and give --allow any of ${unattendedPowers.join(", ")}, all or signer-change.`,
  );
}

/**
 * Gives the project file in which all these packages are approved, by `allow` or by the user's answer, or throws.
 * `checkRest` runs before anybody is asked, so that no answer is given in vain.
 */
export async function withApprovalsFor(
  project: ProjectFile,
  packages: ReadonlyMap<string, { pin: Pin; uses: readonly PowerUse[] }>,
  { allow = [], approve, dryRun, frozen }: ChangeOptions & { frozen: boolean | undefined },
  context: Context,
  checkRest: () => Promise<void>,
): Promise<ProjectFile> {
  const approvals = approvalsOf(project);
  const requests: ApprovalRequest[] = [];
  for (const [name, { pin, uses }] of packages) {
    const lacking = unapprovedPowers(pin, approvals.get(name));
    if (lacking.length === 0) continue;
    approvals.set(name, approvalFor(pin));
    const open = lacking.filter((power) => frozen || !(allow.includes(power) || allow.includes("all")));
    if (open.length > 0)
      requests.push({ name, digest: pin.digest, powers: uses.filter(({ power }) => open.includes(power)) });
  }
  const mayAsk = approve && !frozen && !dryRun;
  if (requests.length > 0 && !mayAsk) {
    const { message, hint } = refusal(requests, project, frozen);
    if (!dryRun || frozen) throw refusal(requests, project, frozen);
    context.warn("approval-needed", `${message}\n  ${hint}`);
  }
  await checkRest();
  if (requests.length > 0 && mayAsk && !(await approve(requests))) throw refusal(requests, project, frozen);
  return withApprovals(project, approvals);
}

function refusal(
  requests: readonly ApprovalRequest[],
  project: ProjectFile,
  frozen: boolean | undefined,
): SkillpmError {
  const lines = requests.flatMap(({ name, digest, powers }) => {
    const earlier = approvalsOf(project).get(name);
    const uses = powers.map(({ power, detail }) => `${power}: ${detail}`);
    return [
      `${name}${earlier && earlier.digest !== digest ? ", which has changed since it was approved" : ""}`,
      ...firstFew(uses, shownUses, "; --dry-run shows all").map((use) => `  ${use}`),
    ];
  });
  const powers = powersOf(requests.flatMap((request) => request.powers));
  const names = requests.map(({ name }) => name);
  const hint = frozen
    ? `If you have read them, run ${quotedCommand`approve ${names}`}, and commit ${projectFileName}.`
    : `If you have read them, add: --allow ${powers.join(" ")}`;
  const message = `These would run with nobody asking, and are not approved:${listed(lines)}`;
  // Redacting the addresses in it could hide a part of a command.
  return Object.assign(new SkillpmError("approval-needed", "", hint), { message });
}
