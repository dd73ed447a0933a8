// The library publishes no types. These are the only fields that skillpm gives it.
declare module "npm-pick-manifest" {
  interface Manifest {
    version: string;
    deprecated?: unknown;
    engines?: unknown;
  }

  /** Throws an error with the code `ETARGET` or `ENOVERSIONS` if no version will do. */
  export default function pickManifest(
    packument: {
      name: string;
      versions: Record<string, Manifest>;
      "dist-tags": Record<string, string>;
      time: Record<string, unknown> | undefined;
    },
    wanted: string,
    options: { defaultTag: string; before: Date | undefined },
  ): Manifest;
}
