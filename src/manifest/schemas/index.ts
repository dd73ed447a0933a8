import type { z } from "zod/v3";
import type { Format } from "../formats.js";
import { publishIntent } from "./authoring.js";
import { foreignSchemas } from "./foreign.js";
import { generation, generationBase, pointer } from "./generation.js";
import { journal } from "./journal.js";
import { lockfile } from "./lockfile.js";
import { manifest } from "./manifest.js";
import { policy } from "./policy.js";
import { personal, project } from "./project.js";
import { trust } from "./trust.js";

export const schemas = {
  project,
  personal,
  lockfile,
  manifest,
  policy,
  generation,
  generationBase,
  pointer,
  journal,
  trust,
  publishIntent,
} satisfies Record<Format, z.ZodTypeAny>;

export { foreignSchemas };

export type ForeignFormat = keyof typeof foreignSchemas;
export type ForeignDocument<F extends ForeignFormat> = z.infer<(typeof foreignSchemas)[F]>;
export type DocumentOf<F extends Format> = z.infer<(typeof schemas)[F]>;
