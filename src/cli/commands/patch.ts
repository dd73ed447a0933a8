import type { ChangeResult } from "../../types.js";
import { defineCommand, packagesArgument, withChangeFlags } from "../define.js";
import { renderChange } from "../render.js";
import { type Flags, run } from "../run.js";
import { counted, oneLine } from "../text.js";

interface PatchFlags extends Flags {
  drop?: boolean;
  allowTokens?: boolean;
}

export const patch = () =>
  withChangeFlags(
    defineCommand("patch", "keep your edits of an installed package, through installs and updates", [
      ["patch pdf", "after you edit it; commit skillpm-patches/"],
      ["patch --drop pdf", "go back to the published files"],
    ])
      .addArgument(packagesArgument("<name...>", "installed packages"))
      .option("--drop", "go back to the published files, and save yours")
      .option("--allow-tokens", "record text that looks like an access token"),
  ).action((names: string[], { drop, allowTokens, ...flags }: PatchFlags) =>
    run(
      flags,
      async (call) =>
        (await import("../../operations/patch.js")).patch({ ...call, names, drop, allowTokens }),
      (result) => movedOnly(result) ?? [...renderChange(result), ...recorded(result)],
    ),
  );

/** A patch file that is dropped before its package is pinned, or during a merge, leaves the packages as they are. */
function movedOnly({ changes, saved }: ChangeResult): string[] | undefined {
  if (changes.length > 0 || saved.length === 0) return undefined;
  return saved.map(({ path, savedAs }) => oneLine(`Saved your ${path} as ${savedAs}`));
}

function recorded({ outcome, changes }: ChangeResult): string[] {
  return changes.flatMap(({ to }) =>
    outcome === "committed" && to?.patch
      ? oneLine(`${to.patch.file} changes ${counted(to.patch.paths.length, "file")} of ${to.name}.`)
      : [],
  );
}
