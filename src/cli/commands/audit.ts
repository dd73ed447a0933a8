import { Option } from "commander";
import type { AuditResult } from "../../operations/audit.js";
import {
  asMarkdown,
  asText,
  exitCodeOfAudit,
  failureAsMarkdown,
  manyAsMarkdown,
  manyAsText,
  manyAsWaivers,
} from "../audit-report.js";
import { defineCommand, withPolicyFlag, withRecursiveFlag } from "../define.js";
import { runInProjects, type View } from "../recursive.js";
import type { Flags } from "../run.js";
import { jsonText } from "../text.js";

interface AuditFlags extends Flags {
  strict?: boolean;
  online?: boolean;
  format: "text" | "sarif" | "markdown" | "waivers";
}

export const audit = () =>
  withPolicyFlag(
    withRecursiveFlag(
      defineCommand("audit", "check every installed byte against the lockfile and the policy", [
        ["audit", "offline; exits 1 for any error"],
        ["audit --strict --online --policy ~/org.json", "the whole gate"],
        ["audit --format sarif > audit.sarif", "for code scanning"],
        ["audit --format waivers", "accept today's own hooks, servers and skills"],
        ["audit --recursive", "every project below this folder"],
      ]),
    ),
  )
    .option("--strict", "fail on warnings too")
    .option("--online", "also prove that each source holds the pinned bytes")
    .addOption(
      new Option("--format <format>", "text, sarif, markdown, or waivers for all that no package placed")
        .choices(["text", "sarif", "markdown", "waivers"])
        .default("text")
        .conflicts("json"),
    )
    .action(async ({ strict, online, format, ...flags }: AuditFlags) => {
      const waivers = format === "waivers";
      await runInProjects(
        flags,
        async (call) =>
          (await import("../../operations/audit.js")).audit({ ...call, strict, online, waivers }),
        await viewOf(format, flags),
        waivers ? () => 0 : exitCodeOfAudit,
      );
    });

async function viewOf(format: AuditFlags["format"], flags: Flags): Promise<View<AuditResult>> {
  switch (format) {
    case "text":
      return { one: asText, many: manyAsText };
    case "markdown":
      return { one: asMarkdown, many: manyAsMarkdown, failure: failureAsMarkdown };
    case "waivers":
      return { one: ({ waivers }) => [jsonText({ ignore: waivers })], many: manyAsWaivers };
    case "sarif": {
      const { toSarif, failureToSarif } = await import("../../operations/sarif.js");
      const log = (audited: Parameters<typeof toSarif>[0]) => [jsonText(toSarif(audited))];
      const scope = { cwd: flags.C, global: flags.global };
      return {
        one: log,
        many: log,
        failure: (error) => [jsonText(failureToSarif(error, scope, flags.recursive ?? false))],
      };
    }
  }
}
