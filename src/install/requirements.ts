import { SkillpmError } from "../platform/errors.js";
import type { StagedPackage } from "./stage.js";

/** skillpm has no way yet to prove these needs met, and what is unproven stops the install. */
export function refuseUnprovenNeeds({ name, facts: { manifest } }: StagedPackage): void {
  const { capabilities = [], programs = [], env = [] } = manifest?.requires ?? {};
  const needs = [...capabilities, ...programs, ...env];
  if (needs.length === 0) return;
  throw new SkillpmError(
    "requirement-unproven",
    `${name} needs ${needs.join(", ")}, which this version of skillpm cannot provide or check.`,
    "Provide them yourself, and pass --files-only to install without the check.",
  );
}
