import { statSync } from "node:fs";
import { basename, dirname, relative, resolve } from "node:path";
import { skillFileName } from "../../manifest/names.js";
import { findScope, type Scope } from "../../manifest/scope.js";
import type { Context } from "../../platform/context.js";
import { SkillpmError } from "../../platform/errors.js";
import { ifExists, realPathOf } from "../../platform/files.js";
import { isWithin, toPosix } from "../../platform/paths.js";
import { operate } from "../operate.js";
import type { Report, ScopeOptions } from "../types.js";
import { withScratchFolder } from "../workspace.js";
import type { PackageOptions } from "./types.js";

/** Where an author's command works. */
export interface Site {
  scope: Scope;
  context: Context;
  /** The real folder that was named. */
  folder: string;
  scratch: string;
}

/** An author's commands belong to no project, so they need none and touch none. */
export function asAuthor<T extends object>(
  command: string,
  options: ScopeOptions,
  body: (scope: Scope, context: Context) => Promise<T>,
): Promise<T & Report> {
  const run: typeof body = (scope, context) => {
    if (options.global)
      context.warn("no-effect", `-g means nothing to \`${command}\`, which belongs to no project.`);
    return body(scope, context);
  };
  return operate(command, options, run, ({ cwd }) => findScope({ cwd, global: true }));
}

export function atPackage<T extends object>(
  command: string,
  options: PackageOptions,
  body: (site: Site) => Promise<T>,
): Promise<T & Report> {
  return asAuthor(command, options, (scope, context) => {
    const given = resolve(scope.cwd, options.path ?? ".");
    const folder = basename(given) === skillFileName ? dirname(given) : given;
    if (!ifExists(() => statSync(folder))?.isDirectory())
      throw new SkillpmError("usage", `${folder} is not a folder.`, "Give a package's folder.");
    return withScratchFolder((scratch) => body({ scope, context, folder: realPathOf(folder), scratch }));
  });
}

/** A path as the user would type it. */
export function shown({ cwd }: Scope, path: string): string {
  return toPosix(isWithin(cwd, path) ? relative(cwd, path) || "." : path);
}
