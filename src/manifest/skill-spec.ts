import schema from "../../schemas/foreign/frontmatter.schema.json" with { type: "json" };
import { foreignValidators } from "./validators.js";

/** The fields of the specification, each with its rule in words. */
export const specRules: ReadonlyMap<string, string> = new Map(
  Object.entries(schema.properties).map(([field, rule]) => [field, rule.description]),
);

/** Fields outside the specification that agents read: Claude Code's own, and `version`. */
const agentFields = new Set(
  `version when_to_use argument-hint arguments disable-model-invocation user-invocable disallowed-tools model
  effort context agent background hooks paths shell`.split(/\s+/),
);

const requiredFields = ["name", "description"];

export const maxDescription = schema.properties.description.maxLength;

/** One way in which a field departs from the specification. */
interface FieldProblem {
  field: string;
  /** `agent-only` is a field that the specification lacks, but that some agents read. */
  problem: "missing" | "invalid" | "not-folder-name" | "unknown" | "agent-only";
}

/**
 * Checks a skill's frontmatter against the Agent Skills specification, giving at most one problem for each
 * field. `validate` reports every problem, and `install` warns only of those that affect the user.
 */
export function fieldProblems(fields: ReadonlyMap<string, unknown>, folderName: string): FieldProblem[] {
  const problemOf = (field: string, value: unknown): FieldProblem["problem"] | undefined => {
    if (value === undefined) return "missing";
    if (!specRules.has(field)) return agentFields.has(field) ? "agent-only" : "unknown";
    if (!foreignValidators.frontmatter({ [field]: value })) return "invalid";
    return field === "name" && value !== folderName ? "not-folder-name" : undefined;
  };
  return [...requiredFields.filter((field) => !fields.has(field)), ...fields.keys()].flatMap((field) => {
    const problem = problemOf(field, fields.get(field));
    return problem ? { field, problem } : [];
  });
}
