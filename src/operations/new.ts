import { basename, join, resolve } from "node:path";
import { asAuthor } from "../authoring/package-folder.js";
import {
  type Answers,
  placeholderDescription,
  refuseExisting,
  templateFiles,
  writeNewFiles,
} from "../authoring/scaffold.js";
import { nameProblem } from "../manifest/names.js";
import { fields, type NewField } from "../manifest/new-fields.js";
import { foreignValidators } from "../manifest/validators.js";
import { assertDefined } from "../platform/collections.js";
import { SkillpmError } from "../platform/errors.js";
import { commandLine } from "../platform/hints.js";
import { packageJsonName } from "../publish/package-json.js";
import type { Report, ScopeOptions } from "../types.js";

export interface Question {
  field: string;
  description: string;
  choices: readonly string[] | undefined;
  /** What an empty answer stands for. */
  fallback: string | undefined;
  /** Why an answer is not valid, or undefined if it is. */
  problemWith(answer: string): string | undefined;
}

export interface NewOptions extends ScopeOptions {
  /** The folder to make. Its last part is the package's name. */
  path?: string | undefined;
  kind?: "skill" | "extension" | undefined;
  description?: string | undefined;
  npmName?: string | undefined;
  version?: string | undefined;
  license?: string | undefined;
  author?: string | undefined;
  repository?: string | undefined;
  /** Asked for each field that is not given. */
  ask?: ((question: Question) => Promise<string>) | undefined;
}

export interface NewResult extends Report {
  name: string;
  kind: "skill" | "extension";
  path: string;
  files: string[];
}

const takenHint = "Choose another folder, or move those files away.";

/** Makes a package that can be validated, signed and published as it is. */
export function newPackage(options: NewOptions = {}): Promise<NewResult> {
  return asAuthor("new", options, async ({ cwd }) => {
    const named = options.path === undefined ? undefined : resolve(cwd, options.path);
    // This type makes the compiler demand an option for every field of the schema.
    const given: Pick<NewOptions & { name?: string | undefined }, NewField> = {
      ...options,
      name: named && basename(named),
    };
    if (given.name === undefined && !options.ask)
      throw new SkillpmError("usage", "The new package needs a name.", `Write ${commandLine`new <folder>`}`);
    const answers: Answers = {};
    const accept = (field: NewField, value: string | undefined, subject: string) => {
      const problem = value === undefined ? undefined : problemWith(field, value);
      if (problem) throw new SkillpmError("usage", `${subject} is not valid.`, problem);
      Object.assign(answers, { [field]: value });
    };
    // Check the flags first, so that nobody types answers for a command that then fails.
    for (const { field, flag } of fields)
      accept(field, given[field], field === "name" ? `The name "${given.name}"` : `The value of ${flag}`);
    const folderOf = () => named ?? join(cwd, assertDefined(answers.name));
    for (const { field, description, choices } of fields) {
      if (answers[field] === undefined) {
        const fallback = fallbackFor(field, answers);
        const isOptional = field !== "name";
        const check = (answer: string) =>
          answer === "" && isOptional ? undefined : problemWith(field, answer);
        const answer = await options.ask?.({ field, description, choices, fallback, problemWith: check });
        accept(field, answer || (isOptional ? fallback : ""), `The answer for ${field}`);
      }
      if (field === "name") refuseExisting([join(folderOf(), packageJsonName)], takenHint);
    }
    const files = Object.entries(templateFiles(answers));
    await writeNewFiles(
      files.map(([path, text]) => ({ path: join(folderOf(), path), text })),
      takenHint,
    );
    return {
      name: assertDefined(answers.name),
      kind: assertDefined(answers.kind),
      path: folderOf(),
      files: files.map(([path]) => path),
    };
  });
}

function fallbackFor(field: NewField, { name }: Answers): string | undefined {
  const fallbacks: Answers = {
    kind: "skill",
    description: placeholderDescription,
    npmName: name,
    version: "0.1.0",
  };
  return fallbacks[field];
}

function problemWith(field: NewField, value: string): string | undefined {
  const { description, choices } = assertDefined(fields.find((one) => one.field === field));
  if (!foreignValidators.newPackage({ [field]: value }))
    return choices ? `Write ${choices.join(" or ")}.` : description;
  const unsafe = field === "name" ? nameProblem(value) : undefined;
  return unsafe && `It ${unsafe}.`;
}
