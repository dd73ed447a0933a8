import { join } from "node:path";
import schema from "../../schemas/foreign/packageJson.schema.json" with { type: "json" };
import { checkForeign, readText } from "../manifest/documents.js";
import { invalidFile, isRecord, parseJson, refuseRepeatedKeys } from "../manifest/json.js";
import { limits } from "../manifest/limits.js";
import type { PackageJson } from "../manifest/schemas/authoring.js";
import { hasCode, messageOf } from "../platform/errors.js";
import { userOf } from "../platform/secrets.js";

export const packageJsonName = "package.json";

/** Any package.json, also one that only lists what a skill's scripts need. `file` names it in messages. */
export function readPackageJson(folder: string, file: string): Record<string, unknown> | undefined {
  const text = readText(join(folder, packageJsonName), file, limits.manifestBytes);
  if (text === undefined) return undefined;
  const value = parseJson(text, file);
  refuseRepeatedKeys(text, file);
  if (isRecord(value)) return value;
  throw invalidFile(file, " must hold an object");
}

/** Requires what a registry does. */
export function checkPackageJson(value: Record<string, unknown>, file: string): PackageJson {
  let checked: PackageJson;
  try {
    checked = checkForeign("packageJson", value, file);
  } catch (error) {
    if (!hasCode(error, "invalid-file")) throw error;
    // The patterns are too long to be of help.
    const problem = messageOf(error)
      .slice(file.length, -1)
      .replace(/must match pattern .*/s, "is not valid");
    const rule = Object.entries(schema.properties).find(([field]) => problem.startsWith(`: ${field} `))?.[1];
    throw invalidFile(
      file,
      rule && "description" in rule ? `${problem}. ${rule.description.slice(0, -1)}` : problem,
    );
  }
  const holdsLogin = Object.entries(checked.publishConfig ?? {}).some(
    ([key, inner]) => /(^|:)_(auth|authToken|password)$/.test(key) || userOf(String(inner)) !== undefined,
  );
  if (holdsLogin) {
    throw invalidFile(
      file,
      ": publishConfig holds credentials, which would be shipped",
      "Move them to .npmrc.",
    );
  }
  return checked;
}

/** As npm names it. */
export function tarballName({ name, version }: Pick<PackageJson, "name" | "version">): string {
  return `${name.replace("@", "").replace("/", "-")}-${version}.tgz`;
}
