// Tells the user which of the files that packages refer to will be missing, and how to get them.

import { agents } from "../../agents/table.js";
import type { Pins } from "../../manifest/schemas/lockfile.js";
import { groupBy, lazy } from "../../platform/collections.js";
import { firstFew, listed } from "../../platform/errors.js";
import { commandLine, shellWord } from "../../platform/hints.js";
import type { OutsideFile, Remedy } from "./outside.js";
import type { StagedPackage } from "./stage.js";

interface Gap {
  staged: StagedPackage;
  missing: readonly OutsideFile[];
  /** The one that mends the most. */
  remedy: Remedy;
}

const widestFirst: readonly Remedy["kind"][] = ["submodule", "whole", "global", "skill", "none"];

/** Adds the warnings, given all that the project will have. Packages that one command would mend share a warning. */
export function withMissingReported(packages: readonly StagedPackage[], pins: Pins): StagedPackage[] {
  const installed = lazy(() => skillNames(pins));
  const gaps = packages.flatMap((staged): Gap | never[] => {
    const missing = (staged.outside ?? []).filter(
      ({ remedy }) => remedy.kind !== "skill" || !installed().has(remedy.name),
    );
    const [widest] = widestFirst.flatMap((kind) => missing.find(({ remedy }) => remedy.kind === kind) ?? []);
    return widest ? { staged, missing, remedy: widest.remedy } : [];
  });
  const groups = groupBy(gaps, ({ remedy }) =>
    JSON.stringify({ ...remedy, name: undefined, path: undefined }),
  );
  const messages = new Map([...groups.values()].map((group) => [group[0].staged, describe(group, pins)]));
  return packages.map((staged) => {
    const message = messages.get(staged);
    return message
      ? { ...staged, warnings: [...staged.warnings, { code: "missing-files", message }] }
      : staged;
  });
}

/** A pin does not name an extension's skills, but their folders do. */
function skillNames(pins: Pins): Set<string> {
  return new Set(
    [...pins].flatMap(([name, { kind, files }]) =>
      kind === "skill"
        ? name
        : files.flatMap(({ path }) => /(?:^|\/)([^/]+)\/SKILL\.md$/.exec(path)?.[1] ?? []),
    ),
  );
}

function describe(gaps: readonly [Gap, ...Gap[]], pins: Pins): string {
  const lines = gaps.map(({ staged, missing }) => {
    const paths = [...new Set(missing.map(({ written }) => written))];
    return `${staged.name}: ${firstFew(paths, 2).join(", ")}`;
  });
  const subject = gaps.length === 1 ? "A package refers" : `${gaps.length} packages refer`;
  return `${subject} to files that will be missing:${listed([...firstFew(lines, 10), adviceOn(gaps, pins)])}`;
}

function adviceOn(gaps: readonly [Gap, ...Gap[]], pins: Pins): string {
  const [{ remedy, staged }] = gaps;
  const needed = new Set(
    gaps.flatMap(({ missing }) =>
      missing.flatMap(({ remedy: one }) => (one.kind === remedy.kind && "path" in one ? one.path : [])),
    ),
  );
  switch (remedy.kind) {
    case "skill":
      return `To add the skills that hold them, run: ${commandLine`install ${remedy.source} -s ${[...needed]}`}`;
    case "global": {
      const agent = agents.find(({ project }) => project === remedy.folder);
      const words = [remedy.source, "-s", ...needed, ...(agent ? ["-a", agent.id] : [])];
      return `They are looked for in your home folder. To put them there, run: skillpm install -g ${words.map(shellWord).join(" ")}`;
    }
    case "whole": {
      // The larger package has skills of the same names as those that were taken out of it.
      const parts = [...pins].flatMap(([name, { kind, source, request }]) => {
        const isInside = remedy.folder === "." || `${source.path}/`.startsWith(`${remedy.folder}/`);
        return request && kind === "skill" && source.url === staged.pin.source.url && isInside ? name : [];
      });
      const removal = parts.length > 0 ? `${commandLine`remove ${parts}`} && ` : "";
      return `To install the whole package instead, run: ${removal}${commandLine`install ${remedy.source} ${remedy.flags}`}`;
    }
    case "submodule":
      return `They are in a git submodule. To install it too, run: ${commandLine`remove ${gaps.map((gap) => gap.staged.name)}`} && ${remedy.line}`;
    case "none":
      return "No package of the source holds them. Ask the author to move them into the package, or to link to them from it.";
  }
}
