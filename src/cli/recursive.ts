import type { ProjectResult, ProjectsResult } from "../operations/for-each-project.js";
import { SkillpmError } from "../platform/errors.js";
import { folderFlagFor } from "../platform/hints.js";
import { withInvocation } from "../platform/invocation.js";
import { type Call, exitCodeFor, type Flags, run } from "./run.js";
import { paint } from "./terminal.js";
import { commandText, counted, paragraph } from "./text.js";

/** How a command shows its results. */
export interface View<T> {
  one: (result: T) => string[];
  /** The default is a section for each project. */
  many?: ((results: ProjectsResult<T>) => string[]) | undefined;
  /** A report of a failure, for a reader that needs one whatever happens. The error is still printed. */
  failure?: ((error: SkillpmError) => string[]) | undefined;
}

/** The same as `run`, for a command that takes `--recursive`. The exit code is then the highest of the projects'. */
export function runInProjects<T extends object>(
  flags: Flags,
  operation: (call: Call) => Promise<T>,
  { one, many, failure }: View<T>,
  exitCodeOf: (result: T) => number = () => 0,
): Promise<void> {
  if (!flags.recursive) return run(flags, operation, one, exitCodeOf, failure);
  return run(
    flags,
    async (call) => (await import("../operations/for-each-project.js")).forEachProject(operation, call),
    (results) => many?.(results) ?? [...sections(results, one), tally(results, exitCodeOf)],
    ({ projects }) => projects.reduce((most, project) => Math.max(most, codeOf(project, exitCodeOf)), 0),
    failure,
  );
}

/** For what makes sense in one project only. */
export function refuseWithRecursive({ recursive }: Flags, what: string, hint: string): void {
  if (recursive) throw new SkillpmError("usage", `--recursive takes no ${what}.`, hint);
}

function codeOf<T>(project: ProjectResult<T>, exitCodeOf: (result: T) => number): number {
  return project.error ? exitCodeFor(project.error.code) : exitCodeOf(project.result);
}

/** Makes the hints of `render` lead to the project. */
function inProject<T>(path: string, render: () => T): T {
  return withInvocation({ folderFlag: folderFlagFor(path) }, render);
}

/** Each project's path, and below it what the command prints there. */
export function sections<T>({ projects }: ProjectsResult<T>, render: (result: T) => string[]): string[] {
  return projects.flatMap(({ path, result, error }) => {
    // The last line names these, and there may be hundreds.
    if (error?.code === "interrupted") return [];
    const lines = error
      ? [
          `${paint("red", `error[${error.code}]:`)} ${paragraph(error.message)}`,
          `${paint("cyan", "hint:")} ${paragraph(error.hint)}`,
        ]
      : inProject(path, () => render(result));
    const indented = lines.flatMap((line) => line.split("\n")).map((line) => line && `  ${line}`);
    return [paint("bold", commandText(path === "." ? "./" : `./${path}`)), ...indented, ""];
  });
}

/** The last line, which names the projects that set the exit code. */
export function tally<T>(
  { projects }: ProjectsResult<T>,
  exitCodeOf: (result: T) => number,
  show: (path: string) => string = commandText,
): string {
  const cancelled = projects.filter(({ error }) => error?.code === "interrupted");
  const failed = projects.filter((one) => one.error?.code !== "interrupted" && codeOf(one, exitCodeOf) !== 0);
  // A bare "." before the full stop would read as "..".
  const nameOf = ({ path }: ProjectResult<T>) => (path === "." ? "the top folder" : show(path));
  const named = (some: readonly ProjectResult<T>[], what: string) =>
    some.length === 0 ? "" : `; ${some.length} ${what}: ${some.map(nameOf).join(", ")}`;
  const needs = failed.length === 1 ? "needs attention" : "need attention";
  return `${counted(projects.length, "project")}${named(failed, needs)}${named(cancelled, "cancelled")}.`;
}
