// Schemas run only in the generator: the product imports their types, and ajv's compiled validators.
// They hold no refinements, which JSON Schema would silently drop; cross-field rules live in the readers.

import { z } from "zod/v3";
import { capabilityPattern, powerNames } from "../vocabulary.js";

export const text = z.string().min(1);
export const hash = z.string().regex(/^[0-9a-f]{64}$/);
export const digest = z.string().regex(/^sha256:[0-9a-f]{64}$/);
export const count = z.number().int().min(0);
export const schemaLink = z.string().optional().describe("For editors; skillpm ignores it.");
export const timeout = z
  .number()
  .int()
  .min(1)
  .max(2 ** 31 - 1);
export const capability = z.string().regex(capabilityPattern);
export const powers = z.array(z.enum(powerNames));

/** What a package needs of its host. */
export const needs = {
  capabilities: z.array(capability).optional().describe("Rights that a provider must have."),
  programs: z
    .array(z.string().regex(/^[\w.+-]+$/))
    .optional()
    .describe("Programs that must be on the PATH."),
  env: z
    .array(z.string().regex(/^[A-Za-z_]\w*$/))
    .optional()
    .describe("Variables that must be set."),
};

/** An object of another tool's format, which may have any other field too. */
export const open = <T extends z.ZodRawShape>(shape: T) => z.object(shape).passthrough();
