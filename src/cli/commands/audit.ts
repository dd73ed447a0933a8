import type { AuditResult } from "../../operations/audit.js";
import { defineCommand } from "../define.js";
import { renderFindings } from "../render.js";
import { type Flags, run } from "../run.js";
import { counted } from "../text.js";

export const audit = defineCommand("audit", "check every installed byte against the lockfile", [
  ["audit", "exits 1 if anything differs"],
  ["audit --strict", "also for litter and skills that are not locked"],
])
  .option("--strict", "fail on warnings too")
  .action((flags: Flags & { strict?: boolean }) =>
    run(
      flags,
      async (call) => (await import("../../operations/audit.js")).audit({ ...call, strict: flags.strict }),
      render,
      ({ ok }) => (ok ? 0 : 1),
    ),
  );

function render({ checked, findings }: AuditResult): string[] {
  const errors = findings.filter(({ severity }) => severity === "error").length;
  const verdict =
    findings.length === 0
      ? "every byte matches the lockfile"
      : `${counted(errors, "error")}, ${counted(findings.length - errors, "warning")}`;
  return [...renderFindings(findings), `Audited ${counted(checked, "package")}: ${verdict}.`];
}
