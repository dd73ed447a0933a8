// Schemas run only in the generator: the product imports their types, and ajv's compiled validators.
// They hold no refinements, which JSON Schema would silently drop; cross-field rules live in the readers.
import { z } from "zod/v3";

export const text = z.string().min(1);
export const hash = z.string().regex(/^[0-9a-f]{64}$/);
export const digest = z.string().regex(/^sha256:[0-9a-f]{64}$/);
export const count = z.number().int().min(0);
export const schemaLink = z.string().optional().describe("For editors; skillpm ignores it.");
