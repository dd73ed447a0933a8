// Compiles schemas/ into ajv validators.
//
// Most of a validator's code builds error messages, and compiling it takes longer than the validation does. So each
// schema gives two files: one that only accepts or rejects, and one that explains, which is loaded after a rejection.
import { readdirSync, readFileSync } from "node:fs";
import { Ajv } from "ajv";
import standaloneCode from "ajv/dist/standalone/index.js";

const loader = `// The build writes this file from schemas/. See scripts/validators.js.
function validator(loadAccept, loadExplain) {
  let accept;
  return function validate(value) {
    validate.errors = null;
    accept ??= loadAccept();
    if (accept(value)) return true;
    const explain = loadExplain();
    explain(value);
    validate.errors = explain.errors;
    return false;
  };
}`;

/** Gives the code of each validator by the name of its file, and the text of src/manifest/validators.js. */
export function compileValidators() {
  const ajv = new Ajv({ strict: true, allowUnionTypes: true, code: { source: true } });
  const parts = new Map();
  const addPart = (name, schema) => {
    parts.set(name, standaloneCode(ajv, ajv.compile(schema)));
    // This path is right both from src/manifest and from the folders of dist/.
    return `() => require("../../dist/parts/${name}.cjs")`;
  };
  const tableOf = (folder) => {
    const names = readdirSync(folder)
      .toSorted()
      .flatMap((file) => /^(\w+)\.schema\.json$/.exec(file)?.[1] ?? []);
    const rows = names.map((name) => {
      const schema = JSON.parse(readFileSync(`${folder}/${name}.schema.json`, "utf8"), withoutProse);
      // A double negation accepts the same documents, and ajv builds no errors inside `not`.
      const accept = addPart(`accept-${name}`, { not: { not: schema } });
      return `  ${name}: validator(${accept}, ${addPart(`explain-${name}`, schema)}),\n`;
    });
    return `{\n${rows.join("")}}`;
  };
  const [own, foreign] = [tableOf("schemas"), tableOf("schemas/foreign")];
  return {
    parts,
    index: `${loader}\nexport default ${own};\nexport const foreignValidators = ${foreign};\n`,
  };
}

/** A field that is called `description` has a schema as its value, so it stays. */
function withoutProse(key, value) {
  return ["description", "$schema"].includes(key) && typeof value === "string" ? undefined : value;
}
