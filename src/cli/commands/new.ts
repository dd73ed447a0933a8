import { isAbsolute, relative } from "node:path";
import type { Command } from "commander";
import { fields } from "../../manifest/new-fields.js";
import type { NewOptions } from "../../operations/new.js";
import { realPathOf } from "../../platform/files.js";
import { quotedCommand } from "../../platform/hints.js";
import { absolutePath } from "../../platform/invocation.js";
import { toPosix } from "../../platform/paths.js";
import { defineCommand } from "../define.js";
import { type Flags, run } from "../run.js";
import { oneLine } from "../text.js";

export function newCommand(): Command {
  const command = defineCommand("new", "start a skill or an extension", [
    ["new", "answer a few questions"],
    ["new skills/notes --npm-name @acme/notes -y", "or take the defaults"],
    ["new review --kind extension", "skills, subagents, commands, hooks and servers"],
  ]).argument("[folder]", "the folder to make; its last part is the name");

  for (const { field, flag, description, choices } of fields) {
    const sentence = description.replace(/^./, (letter) => letter.toLowerCase()).replace(/\.$/, "");
    if (field !== "name") command.option(`${flag} <${choices?.join("|") ?? "text"}>`, sentence);
  }

  return command
    .option("-y, --yes", "never prompt; take the defaults")
    .action((path: string | undefined, flags: Flags & NewOptions) =>
      run(
        flags,
        async (call) =>
          (await import("../../operations/new.js")).newPackage({
            ...call,
            path,
            ask: call.prompts ? (await import("../prompts.js")).asker(flags, call.signal) : undefined,
          }),
        ({ name, kind, path: folder, files }) => [
          oneLine(`Created the ${kind} ${name} in ${folder}:`),
          ...files.map((file) => `  ${file}`),
          "Edit it, then run `skillpm validate` there.",
          ...linkOffer(
            relative(realPathOf(absolutePath(flags.C ?? ".")), folder),
            kind === "skill" ? [] : ["-e", name],
          ),
        ],
      ),
    );
}

/** The current folder cannot be linked into itself. */
function linkOffer(path: string, selection: readonly string[]): string[] {
  if (path === "") return [];
  const source = isAbsolute(path) || path.startsWith("..") ? toPosix(path) : `./${toPosix(path)}`;
  return [
    oneLine(
      `To let your agents see each edit at once, run ${quotedCommand`install ${[source, ...selection]} --link`}.`,
    ),
  ];
}
