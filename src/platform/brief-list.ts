import { listed } from "./errors.js";

const itemsShown = 10;

/** As `listed`, for a list that may be as long as a package has files. */
export function listedBriefly(items: readonly string[]): string {
  const more = items.length - itemsShown;
  return listed(more > 0 ? [...items.slice(0, itemsShown), `and ${more} more`] : items);
}
