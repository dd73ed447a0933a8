import schema from "../../schemas/foreign/newPackage.schema.json" with { type: "json" };

// The flags of `new` are built from this file at every start, so it imports nothing but the schema.

export type NewField = keyof typeof schema.properties;

/** What `new` asks, in the schema's order. */
export const fields = Object.entries(schema.properties).map(([field, rule]) => ({
  field: field as NewField,
  flag: `--${field.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`,
  description: rule.description,
  choices: "enum" in rule ? rule.enum : undefined,
}));
