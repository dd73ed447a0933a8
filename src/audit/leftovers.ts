import type { Compare } from "../activation/plan/compare.js";
import type { Placements } from "../activation/plan/placement.js";
import { finding } from "../manifest/audit-rules.js";
import { lockfileName } from "../manifest/names.js";
import type { Finding } from "../manifest/public-types.js";
import type { Pins } from "../manifest/schemas/lockfile.js";
import { groupBy } from "../platform/collections.js";
import { firstFew, hasCode } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";

/**
 * What agents still have of extensions that are no longer pinned, as after a switch to a branch without them. The
 * folder of a plain skill is reported as an unmanaged skill.
 */
export function leftovers(placed: Placements, pins: Pins, compare: Compare): Finding[] {
  const remaining = [...placed].filter(([path, placement]) => {
    if (pins.has(placement.name) || ("pin" in placement && placement.pin.kind === "skill")) return false;
    try {
      return compare(path, placement).found.content !== null;
    } catch (error) {
      // A config file that cannot be parsed may well hold the entry still.
      if (hasCode(error, "invalid-file")) return true;
      throw error;
    }
  });
  return [...groupBy(remaining, ([, { name }]) => name)].map(([name, all]) => {
    const paths = firstFew(all.map(([path]) => path).toSorted(), 10).join(", ");
    const message = `${name} is not in ${lockfileName} any more, but these are still there: ${paths}; ${quotedCommand`install`} removes them, unless a commit has them`;
    return finding("left-over", name, all[0][0], message);
  });
}
