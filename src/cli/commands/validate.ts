import type { ValidateResult } from "../../operations/validate.js";
import { defineCommand } from "../define.js";
import { renderFindings } from "../render.js";
import { type Flags, run } from "../run.js";
import { counted } from "../text.js";

export const validate = () =>
  defineCommand("validate", "check packages strictly, against the specification and the schemas", [
    ["validate", "the package here, or all below"],
    ["validate skills/notes --strict", "one, failing on warnings too"],
  ])
    .argument("[path]", "a package's folder, or one that holds packages")
    .option("--strict", "fail on warnings too")
    .action((path: string | undefined, flags: Flags) =>
      run(
        flags,
        async (call) => (await import("../../operations/validate.js")).validate({ ...call, path }),
        render,
        ({ ok }) => (ok ? 0 : 1),
      ),
    );

function render({ packages, findings }: ValidateResult): string[] {
  const errors = findings.filter(({ severity }) => severity === "error").length;
  const verdict =
    findings.length === 0
      ? "no problems"
      : `${counted(errors, "error")}, ${counted(findings.length - errors, "warning")}`;
  return [...renderFindings(findings), `Validated ${counted(packages.length, "package")}: ${verdict}.`];
}
