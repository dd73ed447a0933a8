import type { Offer } from "../install/discover.js";
import { describeSpec } from "../install/wants.js";
import type { OfferedPackage } from "./types.js";

export function offeredPackage({
  name,
  path,
  kind,
  remote,
  description,
  version,
  problem,
  nameProblem,
}: Offer): OfferedPackage {
  return {
    name,
    path,
    kind,
    remote: remote ? describeSpec({ ...remote, path: undefined }) : null,
    description: description ?? null,
    version: version ?? null,
    problem: problem ?? nameProblem ?? null,
  };
}
