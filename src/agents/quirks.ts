import { skillFileName } from "../manifest/names.js";
import type { SkillFile } from "../manifest/skill-file.js";
import type { Context } from "../platform/context.js";
import { firstFew } from "../platform/errors.js";
import type { Agent, Quirk } from "./table.js";

interface InstalledSkill {
  name: string;
  file: SkillFile;
  paths: readonly string[];
  /** Folders that skillpm does not manage, whose SKILL.md gives the same name. */
  namesakes: readonly string[];
}

/** Says which of the chosen agents would reject this skill, or list something twice. */
export function warnOfQuirks(skill: InstalledSkill, chosen: readonly Agent[], context: Context): void {
  const { name, file, paths, namesakes } = skill;
  const warn = (code: string, affected: readonly Agent[], what: string) => {
    if (affected.length > 0)
      context.warn(code, `${name}: ${affected.map(({ id }) => id).join(", ")} ${what}.`);
  };
  if (file.hasByteOrderMark) {
    const reason = `will reject it: ${skillFileName} starts with a byte-order mark`;
    warn("agent-rejects", having("rejects-byte-order-mark", chosen), reason);
  }
  if (file.description === undefined) {
    const lenient = having("needs-no-description", chosen);
    warn(
      "agent-rejects",
      chosen.filter((agent) => !lenient.includes(agent)),
      "may reject it: it has no description",
    );
  }
  if (name === "synced") {
    warn(
      "agent-rejects",
      having("reserves-synced", chosen),
      "will reject it: that name is reserved; use --as",
    );
  }
  const nested = paths.filter((path) => path.endsWith(`/${skillFileName}`));
  if (nested.length > 0) {
    warn(
      "agent-doubles",
      having("lists-nested-skills", chosen),
      `will list ${firstFew(nested, 1).join(" ")} as an extra skill`,
    );
  }
  if (namesakes.length > 0) {
    const twice = having("lists-both-namesakes", chosen);
    const cause = `${namesakes.join(", ")} has the same name`;
    warn("agent-doubles", twice, `may list it twice: ${cause}`);
    warn(
      "agent-doubles",
      chosen.filter((agent) => !twice.includes(agent)),
      `may pick either: ${cause}`,
    );
  }
}

export function having(quirk: Quirk, chosen: readonly Agent[]): Agent[] {
  return chosen.filter(({ quirks }) => quirks?.includes(quirk));
}
