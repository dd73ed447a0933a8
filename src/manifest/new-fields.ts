import schema from "../../schemas/foreign/newPackage.schema.json" with { type: "json" };

// The command line is built from this at every start, so it imports nothing else.

export type NewField = keyof typeof schema.properties;

/** What `new` asks, in the schema's order. */
export const fields = Object.entries(schema.properties).map(([field, rule]) => ({
  field: field as NewField,
  flag: `--${field.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`,
  description: rule.description,
  choices: "enum" in rule ? rule.enum : undefined,
}));
