import { join, posix } from "node:path";
import type { ErrorObject } from "ajv";
import schema from "../../schemas/foreign/packageJson.schema.json" with { type: "json" };
import { describeSchemaErrors, readText } from "../manifest/documents.js";
import { invalidFile, isRecord, parseJson, refuseRepeatedKeys } from "../manifest/json.js";
import { limits } from "../manifest/limits.js";
import type { PackageJson } from "../manifest/schemas/authoring.js";
import { foreignValidators } from "../manifest/validators.js";
import { assertDefined } from "../platform/collections.js";
import { userOf } from "../platform/secrets.js";

export const packageJsonName = "package.json";

/**
 * Reads any package.json, even one that only lists what a skill's scripts need. `file` names it in messages.
 */
export function readPackageJson(folder: string, file: string): Record<string, unknown> | undefined {
  const text = readText(join(folder, packageJsonName), file, limits.manifestBytes);
  if (text === undefined) return undefined;
  const value = parseJson(text, file);
  refuseRepeatedKeys(text, file);
  if (isRecord(value)) return value;
  throw invalidFile(file, " must hold an object");
}

/** Requires the fields that a registry needs, and refuses credentials in `publishConfig`. */
export function checkPackageJson(value: Record<string, unknown>, file: string): PackageJson {
  const validate = foreignValidators.packageJson;
  if (!validate(value)) throw invalidFile(file, `: ${schemaProblem(validate.errors ?? [], value)}`);
  const holdsLogin = Object.entries(value.publishConfig ?? {}).some(
    ([key, inner]) => /(^|:)_(auth|authToken|password)$/.test(key) || userOf(String(inner)) !== undefined,
  );
  if (holdsLogin) {
    throw invalidFile(
      file,
      ": publishConfig holds credentials, which would be shipped",
      "Move them to .npmrc.",
    );
  }
  return value;
}

/** Says what is wrong and, for a top-level field, adds its rule in words. The patterns are too long to help. */
function schemaProblem(errors: ErrorObject[], document: unknown): string {
  const { keyword, instancePath, params } = assertDefined(errors[0]);
  const field = keyword === "required" ? String(params.missingProperty) : instancePath.slice(1);
  const problem = keyword === "pattern" ? `${field} is not valid` : describeSchemaErrors(errors, document);
  const rule = Object.entries(schema.properties).find(([name]) => name === field)?.[1];
  return rule && "description" in rule ? `${problem}. ${rule.description.slice(0, -1)}` : problem;
}

/** The file name that `npm pack` would give the tarball. */
export function tarballName({ name, version }: Pick<PackageJson, "name" | "version">): string {
  return `${name.replace("@", "").replace("/", "-")}-${version}.tgz`;
}

/** `bin` in the one form that npm's clients read: each command's name, and its path in the package. */
export function programsOf({ name, bin }: Record<string, unknown>): Record<string, string> | undefined {
  const written: [unknown, unknown][] = Array.isArray(bin)
    ? bin.map((path) => [path, path])
    : isRecord(bin)
      ? Object.entries(bin)
      : [[name, bin]];
  const programs = written
    .map(([command, path]) => [posix.basename(pathInPackage(command)), pathInPackage(path)] as const)
    .filter(([command, path]) => command !== "" && path !== "");
  return programs.length > 0 ? Object.fromEntries(programs) : undefined;
}

/** A path from package.json as npm reads it: it cannot lead out of the package. It is empty if there is none. */
export function pathInPackage(written: unknown): string {
  return typeof written === "string" ? posix.join("/", written.replace(/[\\:]/g, "/")).slice(1) : "";
}
