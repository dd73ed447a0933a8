// Writes schemas/, the linter's layer rules and the generated parts of docs/. With --check it only compares.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { zodToJsonSchema } from "zod-to-json-schema";
import { docSections } from "./doc-sections.js";
import { layerOverrides } from "./layers.js";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const bundle = "node_modules/.cache/skillpm-definitions.mjs";
buildSync({
  stdin: {
    resolveDir: "src",
    contents: `
      export { schemas, foreignSchemas } from "./manifest/schemas/index.ts";
      export { errorCodes } from "./platform/errors.ts";
      export { auditRules } from "./manifest/audit-rules.ts";
      export { agents } from "./agents/table.ts";
      export { targets } from "./agents/components/targets.ts";
      export { componentKinds } from "./manifest/extension/kinds.ts";
      export { createProgram } from "./cli/program.ts";`,
  },
  external: ["../../operations/*"],
  outfile: bundle,
  bundle: true,
  packages: "external",
  format: "esm",
  platform: "node",
});
const definitions = await import(new URL(`../${bundle}`, import.meta.url));

const convert = (schema) => zodToJsonSchema(schema, { $refStrategy: "none" });

/** The files that people write may carry their own `x-` keys, which zod cannot express. */
const extensible = new Set(["project", "personal", "manifest", "policy"]);
const jsonSchemas = Object.fromEntries(
  Object.entries(definitions.schemas).map(([name, schema]) => [
    name,
    {
      ...convert(schema),
      ...(extensible.has(name) ? { patternProperties: { "^x-": {} } } : {}),
    },
  ]),
);

const foreignJsonSchemas = Object.fromEntries(
  Object.entries(definitions.foreignSchemas).map(([name, schema]) => [name, convert(schema)]),
);

const outputs = new Map();
const addSchema = (name, schema) =>
  outputs.set(`schemas/${name}.schema.json`, `${JSON.stringify(schema, null, 2)}\n`);
for (const [name, schema] of Object.entries(jsonSchemas)) addSchema(name, schema);
for (const [name, schema] of Object.entries(foreignJsonSchemas)) addSchema(`foreign/${name}`, schema);
for (const [file, sections] of Object.entries(
  docSections({ ...definitions, jsonSchemas, foreignJsonSchemas }),
)) {
  const fill = (_whole, opening, name, closing) => `${opening}\n${sections[name]}\n${closing}`;
  outputs.set(
    file,
    readFileSync(file, "utf8").replace(/(<!-- generated: ([\w-]+) -->).*?(<!-- end -->)/gs, fill),
  );
}

// The other settings of the linter are kept as they are written. The formatter checks this file, so it lays it out.
const lint = JSON.parse(readFileSync(".oxlintrc.json", "utf8"));
lint.overrides = [
  ...lint.overrides.filter(({ rules }) => !rules["no-restricted-imports"]),
  ...layerOverrides(),
];
outputs.set(
  ".oxlintrc.json",
  execFileSync(
    process.execPath,
    ["node_modules/@biomejs/biome/bin/biome", "format", "--stdin-file-path=.oxlintrc.json"],
    {
      input: JSON.stringify(lint),
      encoding: "utf8",
    },
  ),
);

const stale = [...outputs].filter(([file, text]) => !existsSync(file) || readFileSync(file, "utf8") !== text);
if (process.argv.includes("--check")) {
  for (const [file] of stale) console.error(`${file} is out of date; run npm run generate`);
  process.exitCode = stale.length === 0 ? 0 : 1;
} else {
  mkdirSync("schemas/foreign", { recursive: true });
  for (const [file, text] of stale) writeFileSync(file, text);
}
