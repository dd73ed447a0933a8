import schema from "../../schemas/foreign/frontmatter.schema.json" with { type: "json" };

const { name, description } = schema.properties;
const namePattern = new RegExp(name.pattern);

/** The fields of the specification, each with its rule in words. */
export const specRules: ReadonlyMap<string, string> = new Map(
  Object.entries(schema.properties).map(([field, rule]) => [field, rule.description]),
);

/** Claude Code's, and `version`. */
const agentFields = new Set(
  `version when_to_use argument-hint arguments disable-model-invocation user-invocable disallowed-tools model
  effort context agent background hooks paths shell`.split(/\s+/),
);

export const maxDescription = description.maxLength;

export function isKnownField(field: string): boolean {
  return specRules.has(field) || agentFields.has(field);
}

export function isSpecName(text: string): boolean {
  return namePattern.test(text) && text.length <= name.maxLength;
}
