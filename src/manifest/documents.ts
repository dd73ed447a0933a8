import { readFileSync, statSync } from "node:fs";
import type { ErrorObject } from "ajv";
import { SkillpmError } from "../platform/errors.js";
import { ifExists } from "../platform/files.js";
import { nearest } from "../platform/spelling.js";
import { type Format, formats } from "./formats.js";
import { decodeText, invalidFile, isRecord, parseJson } from "./json.js";
import { inMebibytes, limits, overLimit } from "./limits.js";
import type { DocumentOf, ForeignDocument, ForeignFormat } from "./schemas/index.js";
import validators, { foreignValidators } from "./validators.js";
import { capabilityPattern, globPattern, knownCapabilities } from "./vocabulary.js";

/** The text of a file, or undefined only if there is no such file. */
export function readText(
  path: string,
  file: string,
  limit: number = limits.documentBytes,
): string | undefined {
  const stats = ifExists(() => statSync(path));
  if (!stats) return undefined;
  if (!stats.isFile()) throw invalidFile(file, " is not a regular file");
  if (stats.size > limit) throw overLimit(file, inMebibytes(limit));
  const bytes = ifExists(() => readFileSync(path));
  return bytes && decodeText(bytes, file);
}

export function readDocument<F extends Format>(format: F, path: string): DocumentOf<F> | undefined {
  const text = readText(path, path);
  return text === undefined ? undefined : parseDocument(format, text, path);
}

export function parseDocument<F extends Format>(format: F, text: string, file: string): DocumentOf<F> {
  return checkDocument(format, parseJson(text, file), file);
}

export function checkDocument<F extends Format>(format: F, value: unknown, file: string): DocumentOf<F> {
  const { key, version } = formats[format];
  const found = isRecord(value) ? value[key] : undefined;
  if (typeof found === "number" && found > version) {
    const message = `${file} has ${key} ${found}, and this skillpm reads up to ${version}.`;
    throw new SkillpmError("newer-format", message, "Upgrade skillpm.");
  }
  const validate = validators[format];
  if (validate(value)) return value;
  throw invalidFile(
    file,
    `: ${describeSchemaErrors(validate.errors ?? [], value)}`,
    format === "policy" && isRecord(value) && "policy" in value
      ? 'A policy file holds the rules alone, with no "policy" around them.'
      : "Correct the file. The manual's Formats page lists its fields.",
  );
}

export function checkForeign<F extends ForeignFormat>(
  format: F,
  value: unknown,
  file: string,
): ForeignDocument<F> {
  const validate = foreignValidators[format];
  if (validate(value)) return value;
  throw invalidFile(
    file,
    `: ${describeSchemaErrors(validate.errors ?? [], value)}`,
    "It must be corrected where it was made.",
  );
}

/**
 * Describes the most useful schema error. Every branch of a union complains, so this prefers the deepest error that is
 * not about the union itself or its `type` field.
 */
export function describeSchemaErrors(errors: ErrorObject[], document: unknown): string {
  const telling = errors.filter(({ keyword }) => keyword !== "anyOf" && keyword !== "const");
  const [error] = (telling.length > 0 ? telling : errors).toSorted(
    (left, right) => right.instancePath.length - left.instancePath.length,
  );
  if (!error) return "does not match its schema";
  const unescaped = (key: string) => key.replaceAll("~1", "/").replaceAll("~0", "~");
  const path = error.instancePath.split("/").slice(1);
  const field = (...more: unknown[]) => [...path.map(unescaped), ...more].join(".") || "the top level";
  const keys = () =>
    Object.keys(Object(path.reduce((value, key) => Object(value)[unescaped(key)], document)));
  const lacking = (missing: string, slip: string | undefined) =>
    `${field(missing)} is required${slip === undefined ? "" : `, but there is "${slip}"`}`;
  switch (error.keyword) {
    case "required":
      return lacking(
        String(error.params.missingProperty),
        nearest(String(error.params.missingProperty), keys()),
      );
    case "additionalProperties": {
      // The schema lets a package's entry go without a source, since it may amend a preset's.
      const slip = path.length === 2 && path[0] === "packages" ? nearest("source", keys()) : undefined;
      if (slip !== undefined && !keys().includes("source")) return lacking("source", slip);
      return `${field(error.params.additionalProperty)} is not a known field`;
    }
    case "const":
      return `${field()} must be ${JSON.stringify(error.params.allowedValue)}`;
    case "enum":
      return `${field()} must be one of ${JSON.stringify(error.params.allowedValues)}`;
    case "pattern":
      if (error.params.pattern === globPattern.source)
        return `${field()} must be a glob that does not start with !, with at most four of *, ** and {`;
      return error.params.pattern === capabilityPattern.source
        ? `${field(...(error.propertyName ? [error.propertyName] : []))} must be one of ${knownCapabilities.join(", ")}, or a host's own such as acme.deploy`
        : `${field()} ${error.message}`;
    default:
      return `${field()} ${error.message}`;
  }
}
