import { z } from "zod/v3";
import { formats } from "../formats.js";
import { hash, text } from "./common.js";

export const trust = z
  .strictObject({
    trustVersion: z.literal(formats.trust.version),
    project: text.describe("The project's real path."),
    grants: z
      .array(hash)
      .describe("A hash of each consumer's commands and each outside path that was trusted."),
  })
  .describe("The user's trust in one project: `trust/<hash of its path>.json` in the user's config folder.");

export type Trust = z.infer<typeof trust>;
