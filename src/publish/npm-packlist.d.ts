// The published types demand a whole npm dependency tree. These are the only fields that the library reads.
declare module "npm-packlist" {
  import type { EventEmitter } from "node:events";

  export interface PackageTree {
    path: string;
    isProjectRoot: true;
    package: {
      files?: string[] | undefined;
      main?: string | undefined;
      browser?: string | undefined;
      bin?: Record<string, string> | undefined;
    };
    /** The members of a workspace, if this package is its root. */
    workspaces?: Map<string, string>;
  }

  export interface WalkOptions {
    isPackage?: true;
    /** The root of the workspace that the package is a member of. */
    prefix?: string | undefined;
    workspaces?: string[];
  }

  /** Lists one folder. The outermost walker emits `done` with the paths of all the files. */
  export class Walker extends EventEmitter {
    constructor(tree: PackageTree, options: WalkOptions);
    path: string;
    start(): this;
    stat(found: { entry: string }, done: () => void): void;
    walker(entry: string, options: object, done: () => void): void;
    walkerOpt(entry: string, options: object): WalkOptions;
  }
}
