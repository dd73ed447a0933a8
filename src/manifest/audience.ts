import type { CatalogEntry, CatalogFilter } from "./public-types.js";

/** The hosts that a package is for. */
type Audience = Pick<CatalogEntry, "allowedProfiles" | "requiredTools">;

export function suits(
  { allowedProfiles, requiredTools }: Audience,
  { profile, tools }: CatalogFilter,
): boolean {
  const profileFits = profile === undefined || allowedProfiles === null || allowedProfiles.includes(profile);
  return profileFits && (tools === undefined || requiredTools.every((tool) => tools.includes(tool)));
}
