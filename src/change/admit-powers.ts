import { projectFileName } from "../manifest/names.js";
import { patchedDigest } from "../manifest/patches/record.js";
import type { ChangeSummary, PowerUse } from "../manifest/public-types.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import type { Approval } from "../manifest/schemas/project.js";
import { stepOf, summaryText } from "../manifest/summary-lines.js";
import { powerNames, unattendedPowers } from "../manifest/vocabulary.js";
import { blaming } from "../platform/blame.js";
import type { Context } from "../platform/context.js";
import { listed, SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import type { ProjectState } from "../project/state.js";
import { approvalFor, approvalsOf, unapprovedPowers } from "../provenance/approvals.js";
import { powersOf } from "../provenance/powers.js";
import type { ApprovalRequest, ChangeOptions } from "../types.js";

/** Throws if `--allow` was given an unknown word, which may be a source that was written after it. */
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
 * Returns the approvals that these packages lack, and throws if neither `allow` nor the user can give them. The caller
 * must await `ask` before using them: it asks the user where needed, and throws if the answer is no.
 */
export async function pendingApprovals(
  context: Pick<Context, "warn" | "command">,
  project: Pick<ProjectState, "settings">,
  packages: ReadonlyMap<string, { pin: Pin; uses: readonly PowerUse[] }>,
  { allow = [], approve, dryRun, frozen }: ChangeOptions & { frozen: boolean },
  summaryOf: (name: string) => Promise<ChangeSummary | undefined>,
): Promise<{ approvals: Map<string, Approval>; ask: () => Promise<void> }> {
  const given = approvalsOf(project);
  const approvals = new Map<string, Approval>();
  const requests: ApprovalRequest[] = [];
  for (const [name, { pin, uses }] of packages) {
    const lacking = unapprovedPowers(pin, given.get(name), uses);
    if (lacking.length === 0) continue;
    approvals.set(name, approvalFor(pin, uses));
    const open = lacking.filter((power) => frozen || !(allow.includes(power) || allow.includes("all")));
    if (open.length === 0) continue;
    const summary = await summaryOf(name);
    requests.push({
      name,
      digest: patchedDigest(pin),
      powers: uses.filter(({ power }) => open.includes(power)),
      ...(summary && { summary }),
    });
  }
  const refuse = (some: readonly ApprovalRequest[]) => refusal(some, given, frozen, context.command);
  const mayAsk = approve && !frozen && !dryRun;
  if (requests.length > 0 && !mayAsk) {
    const error = blaming(requests, refuse);
    if (!dryRun || frozen) throw error;
    context.warn("approval-needed", `${error.message}\n  ${error.hint}`);
  }
  const ask = async () => {
    if (requests.length > 0 && mayAsk && !(await approve(requests))) throw refuse(requests);
  };
  return { approvals, ask };
}

function refusal(
  requests: readonly ApprovalRequest[],
  given: ReadonlyMap<string, Approval>,
  frozen: boolean | undefined,
  command: string,
): SkillpmError {
  const lines = requests.flatMap(({ name, digest, powers }) => {
    const earlier = given.get(name);
    const uses = powers.map(({ power, detail }) => `${power}: ${detail}`);
    return [
      `${name}${earlier && earlier.digest !== digest ? ", which has changed since it was approved" : ""}`,
      ...uses.map((use) => `  ${use}`),
    ];
  });
  const powers = powersOf(requests.flatMap((request) => request.powers));
  const names = requests.map(({ name }) => name);
  const hint = frozen
    ? `If you have read them, run ${quotedCommand`approve ${names}`}, and commit ${projectFileName}.`
    : `${command === "update" ? "A bot can give --propose instead. " : ""}If you have read them, add: --allow ${powers.join(" ")}`;
  const changes = requests.flatMap(({ name, summary }) =>
    summary ? [`What changes in ${name}: ${stepOf(summary)}`, ...summaryText(summary)] : [],
  );
  const message = `These would run with nobody asking, and are not approved:${listed([...lines, ...changes])}`;
  // The message is set afterwards, because the constructor redacts secrets and could hide part of a command.
  return Object.assign(new SkillpmError("approval-needed", "", hint), { message });
}
