import type { Offer } from "../install/discover.js";
import type { OfferedPackage } from "./types.js";

export function offeredPackage({
  name,
  path,
  description,
  version,
  problem,
  nameProblem,
}: Offer): OfferedPackage {
  return {
    name,
    path,
    kind: "skill",
    description: description ?? null,
    version: version ?? null,
    problem: problem ?? nameProblem ?? null,
  };
}
