import { createRequire } from "node:module";
import { Spec, Validation } from "@cyclonedx/cyclonedx-library";
import Ajv from "ajv-draft-04";
import addFormats from "ajv-formats";

const require = createRequire(import.meta.url);
const sarif = addFormats(new Ajv({ strict: false, unicodeRegExp: false })).compile(
  require("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"),
);

/** Each gives null for a valid document. */
export const sarifErrors = (text) => (sarif(JSON.parse(text)) ? null : sarif.errors);
export const cycloneDxErrors = (text) =>
  new Validation.JsonStrictValidator(Spec.Version.v1dot6).validate(text);
