/** Each stored format: the key that holds its version, and the newest version that this build reads. */
export const formats = {
  project: { key: "schemaVersion", version: 1 },
  personal: { key: "schemaVersion", version: 1 },
  lockfile: { key: "lockfileVersion", version: 2 },
  manifest: { key: "schemaVersion", version: 1 },
  policy: { key: "schemaVersion", version: 1 },
  generation: { key: "generationVersion", version: 2 },
  generationBase: { key: "baseVersion", version: 1 },
  pointer: { key: "pointerVersion", version: 1 },
  journal: { key: "journalVersion", version: 1 },
  trust: { key: "trustVersion", version: 1 },
  publishIntent: { key: "intentVersion", version: 1 },
} as const;

export type Format = keyof typeof formats;
