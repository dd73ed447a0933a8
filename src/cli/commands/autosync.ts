import { Argument } from "commander";
import type { AutosyncOptions, AutosyncResult } from "../../operations/autosync.js";
import { groupBy } from "../../platform/collections.js";
import { firstFew, hasCode, messageOf, SkillpmError } from "../../platform/errors.js";
import { quotedCommand } from "../../platform/hints.js";
import { defineCommand } from "../define.js";
import { type Flags, run } from "../run.js";
import { oneLine, shortened } from "../text.js";

type Action = AutosyncOptions["action"];

export const autosync = () =>
  defineCommand("autosync", "keep the agents in step with git's pulls and checkouts, in this clone", [
    ["autosync on", "add the git hooks"],
    ["autosync off", "remove them"],
    ["autosync run", "what the hooks do, for husky, lefthook or pre-commit"],
  ])
    .addArgument(new Argument("<action>", "what to do").choices(["on", "off", "run"]))
    .action((action: Action, flags: Flags) => {
      const call = async (options: Omit<AutosyncOptions, "action">) =>
        (await import("../../operations/autosync.js")).autosync({ ...options, action });
      if (action !== "run" || flags.json) return run(flags, call, () => [confirmation(action)]);
      // Git passes on the exit code of a hook, and shows all that it prints. So a failure too is only a line.
      return run(
        flags,
        async ({ cwd, global, signal }) => ({
          lines: await call({ cwd, global, signal }).then(summary, failure),
        }),
        ({ lines }) => lines,
      );
    });

function confirmation(action: Action): string {
  return action === "on"
    ? "Autosync is on: a pull, a checkout, a rebase and a new worktree now install what this clone has accepted."
    : "Autosync is off for this project.";
}

function summary({ changes, held }: AutosyncResult): string[] {
  const names = (some: readonly { name: string }[]) =>
    firstFew(
      some.map(({ name }) => name),
      3,
    ).join(", ");
  const done = [...groupBy(changes, ({ action }) => action)].map(
    ([action, some]) => `${action} ${names(some)}`,
  );
  const left = [...groupBy(held, ({ reason }) => reason)].map(
    ([reason, some]) => `${names(some)} (${reason})`,
  );
  const sentences = [
    ...(done.length > 0 ? [`${done.join("; ")}.`] : []),
    ...(left.length > 0 ? [`Run ${quotedCommand`install`} for ${firstFew(left, 3).join("; ")}.`] : []),
  ];
  return sentences.length === 0 ? [] : [oneLine(`skillpm: ${sentences.join(" ")}`)];
}

function failure(error: unknown): string[] {
  if (hasCode(error, "usage")) throw error;
  const code = error instanceof SkillpmError ? error.code : "internal";
  // The start of a hash tells it from another, and leaves room for the names of the files.
  const message = messageOf(error).replace(/\b(sha\d+[:-][\w+/]{8})[\w+/=]{20,}/g, "$1…");
  const cause = shortened(message, 200).replace(/\.$/, "");
  return [oneLine(`skillpm: not synced [${code}]: ${cause}. Run ${quotedCommand`install`}.`)];
}
