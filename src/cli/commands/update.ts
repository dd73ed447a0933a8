import type { UpdateOptions, UpdateResult } from "../../operations/update.js";
import { groupBy } from "../../platform/collections.js";
import { quotedCommand } from "../../platform/hints.js";
import { commaList, defineCommand, packagesArgument, withLayerFlags } from "../define.js";
import { renderChange } from "../render.js";
import { type Flags, run } from "../run.js";
import { paint } from "../terminal.js";
import { oneLine, paragraph } from "../text.js";

export const update = () =>
  withLayerFlags(
    defineCommand("update", "move pins to what their sources have now", [
      ["update", "every package, or none if one fails"],
      ["update pdf --dry-run", "see what would change"],
      ["update acme/skills --latest", "one source, past its tag or range"],
      ["update --skip-blocked", "all that can move; list the rest"],
      ["update --skip-blocked --propose --files-only", "for an update bot"],
    ])
      .addArgument(packagesArgument("[name...]", "installed packages, or their sources; default: all"))
      .option(
        "--exclude <name...>",
        "leave these at their pins, or leave out a component such as kit:mcp:db",
        commaList,
      )
      .option(
        "--latest",
        "move past a tag or a range to the newest release, and write that into skillpm.json",
      )
      .option("--skip-blocked", "leave what cannot move at its pin, and move the rest")
      .option("--propose", "pin what needs an approval, and keep it from agents until `approve`")
      .option("--lockfile-only", "write the new pins, and activate nothing"),
  ).action(
    (
      names: string[],
      flags: Flags & Pick<UpdateOptions, "exclude" | "latest" | "lockfileOnly" | "skipBlocked" | "propose">,
    ) =>
      run(
        flags,
        async (call) =>
          (await import("../../operations/update.js")).update({
            ...call,
            names,
            exclude: flags.exclude,
            lockfileOnly: flags.lockfileOnly,
            latest: flags.latest,
            skipBlocked: flags.skipBlocked,
            propose: flags.propose,
          }),
        renderUpdate,
      ),
  );

function renderUpdate(result: UpdateResult): string[] {
  const { skipped = [], proposed = [], outcome } = result;
  // One source that is down is one reason, however many packages it holds back.
  const reasons = groupBy(skipped, ({ code, message, hint }) => `[${code}]: ${message}\n${hint}`);
  const stayed = [...reasons.values()].flatMap((all) => {
    const [{ code, message, hint }] = all;
    const names = all.map(({ name }) => name).join(", ");
    return [
      `${paint("yellow", "!")} ${paragraph(`${names} ${all.length > 1 ? "stay" : "stays"} [${code}]: ${message}`)}`,
      `  ${paragraph(hint)}`,
    ];
  });
  if (proposed.length === 0) return [...renderChange(result), ...stayed];
  return [
    ...renderChange(result),
    oneLine(`Proposed, and kept from agents until approved: ${proposed.join(", ")}.`),
    ...(outcome === "dry-run"
      ? []
      : [
          oneLine(
            `Read what would run with ${quotedCommand`approve ${proposed} --dry-run`}, then run ${quotedCommand`approve ${proposed}`}.`,
          ),
        ]),
    ...stayed,
  ];
}
