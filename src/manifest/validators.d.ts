// The build compiles validators.js from schemas/.
import type { ValidateFunction } from "ajv";
import type { Format } from "./formats.js";
import type { DocumentOf, ForeignDocument, ForeignFormat } from "./schemas/index.js";

declare const validators: { [F in Format]: ValidateFunction<DocumentOf<F>> };
export default validators;

export const foreignValidators: { [F in ForeignFormat]: ValidateFunction<ForeignDocument<F>> };
