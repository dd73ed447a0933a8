// What library users see of more than one command. It is written out, so that the declarations need no zod.

import type { ScopeOptions } from "../types.js";

export interface PackageOptions extends ScopeOptions {
  /** The package's folder. Default: the current one. */
  path?: string | undefined;
}

export interface AuthorFinding {
  /** A stable id, such as `skill-name`, or the code of the error that it would cause. */
  rule: string;
  severity: "error" | "warning";
  package: string | null;
  path: string;
  line: number | null;
  message: string;
}

export interface Packed {
  /** Its name in a registry. */
  name: string;
  version: string;
  /** Of its files. An install of the whole tarball pins the same. */
  digest: string;
  /** Of the tarball that was packed here, in the form that a registry lists. */
  integrity: string;
  bytes: number;
  /** Whether it has a signature that lists these files. Whose it is, is not checked. */
  hasSignature: boolean;
  files: string[];
}
