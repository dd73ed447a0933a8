import { environment } from "./invocation.js";
import { redact } from "./secrets.js";
import { describeRefusal, nextStepAfter, type Refusal } from "./system-errors.js";

/** Every error code, with the meaning that docs/errors.md shows. A released code keeps its meaning. */
export const errorCodes = {
  usage: "The command line, or a library call's options, make no sense.",
  "choice-needed": "The source holds several packages and none was chosen.",
  "no-project": "There is no project here, or the folder cannot be one.",
  "unknown-agent": "An agent id is not in the table, or that agent has no folder in this scope.",
  "unknown-package": "No installed package has that name.",
  "unknown-generation": "No kept generation has that number, or there is none to go back to.",
  "invalid-file": "A JSON or TOML file is unreadable or breaks its schema.",
  "newer-format": "A file is in a newer format than this skillpm reads.",
  "lock-mismatch": "`skillpm.json` and `skillpm-lock.json` disagree.",
  "commit-differs": "Under an outer policy, `install --frozen` would have to change what git has committed.",
  "project-changed": "The project was changed from outside, so going on would lose that change.",
  "invalid-source": "The source is not written in a form that skillpm reads.",
  "source-unavailable": "The source could not be reached or read.",
  "ref-not-found": "The source has no such branch, tag, commit or version.",
  "invalid-archive": "An archive is cut short or damaged, or is no archive.",
  "git-missing": "`git` is not on the PATH.",
  offline: "`--offline` was given and the cache lacks what is needed.",
  "skill-not-found": "The source has no such skill.",
  "invalid-skill": "A chosen skill's SKILL.md cannot be read, or gives no usable name.",
  "extension-not-found": "The source has no such extension.",
  "invalid-extension": "An extension's manifest names something that is missing or not allowed.",
  "unsafe-path": "A path breaks the path rules, or leads where skillpm may not write.",
  "limit-exceeded": "A package, file or project is over a stated limit.",
  "name-conflict": "Two different packages want one name.",
  "version-conflict": "No one version of a package satisfies all who want it.",
  "package-needed": "Another package depends on the one to be removed or disabled.",
  "lock-conflict": "The two sides of a git conflict disagree about a package or a setting.",
  "import-blocked": "Some packages could not be matched to their recorded content, so none was imported.",
  "requirement-unproven": "A capability, program or variable that a package needs is missing or unproven.",
  "approval-needed": "A package can run things with nobody asking, and these bytes are not approved.",
  "policy-violation":
    "A policy forbids a package's source, powers, digest or patch, or demands a signature that it lacks.",
  "signature-invalid": "A signature or attestation cannot be read, or is not for these bytes.",
  "signer-changed": "A package would lose or change its signer, and that is not approved.",
  "digest-mismatch": "The bytes are not the ones that were pinned.",
  "update-blocked": "Some packages could not be checked or updated, so none was.",
  "local-changes": "The change would replace or delete your own files.",
  "invalid-patch": "A patch cannot be read, does not apply, or changes what a patch may not.",
  "patch-mismatch": "A patch file and `skillpm-lock.json` disagree.",
  "patch-conflict": "A patch and another change to its package touch the same lines or files.",
  "guard-lost": "An agent would get an MCP server without the hook that guards its tools.",
  "source-overlap": "The change would replace a folder that is a local source.",
  "state-committed": "`.skillpm/` or a personal file came with the repository, or `.skillpm/` holds links.",
  "team-owned": "A personal change would have to change what is the team's.",
  "store-damaged": "An archive in `.skillpm/store` is missing or damaged.",
  locked: "Another process holds the lock.",
  untrusted: "The project wants to run commands or write outside itself, and is not trusted.",
  "consumer-failed": "A consumer or MCP server vetoed the change, or failed to stop or start.",
  "change-pending": "A prepared change waits for `commit` or `abort`.",
  "nothing-pending": "There is no prepared change.",
  "already-exists": "`new` or `keygen` would replace something.",
  "invalid-key": "The signing key is missing, or is not one that skillpm can use.",
  "secret-file":
    "A private key, an `.env` file or an access token is among the files to be signed, packed or put in a patch.",
  "stale-signature": "A package's files are not the ones that its signature lists.",
  "version-taken": "The registry has this version already, with other files.",
  "publish-refused": "The package may not be published as asked, or the registry refused it.",
  "publish-uncertain": "An upload may or may not have arrived; the next `publish` asks the registry.",
  interrupted: "The command was cancelled, and what it had begun was undone.",
  io: "The operating system refused a file operation.",
  uncertain: "A change could not be proved undone; `recover` is needed.",
  internal: "A bug in skillpm.",
} as const;

export type ErrorCode = keyof typeof errorCodes;

/** A failure that the user can act on: what went wrong, and the next step. */
export class SkillpmError extends Error {
  override readonly name = "SkillpmError";
  readonly code: ErrorCode;
  readonly hint: string;

  constructor(code: ErrorCode, message: string, hint: string, cause?: unknown) {
    super(redact(message), { cause });
    this.code = code;
    this.hint = redact(hint);
  }
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}

/**
 * For a `catch` that reports a failure and carries on. A bug or a cancellation must end the command instead,
 * so it is thrown again.
 */
export function rethrowUnlessUserError(error: unknown): asserts error is SkillpmError {
  if (!(error instanceof SkillpmError) || error.code === "interrupted") throw error;
}

/** Anything that was thrown, as an error with a code. What has none is a bug. */
export function failureOf(error: unknown): SkillpmError {
  if (error instanceof SkillpmError) return error;
  const hint = "This is a bug in skillpm; please report it. SKILLPM_DEBUG=1 shows where it happened.";
  const detail = environment().SKILLPM_DEBUG && error instanceof Error ? error.stack : undefined;
  return new SkillpmError("internal", detail ?? messageOf(error), hint);
}

/** Whether the operating system refused something. */
export function isSystemError(error: unknown): error is Refusal {
  return error instanceof Error && "syscall" in error;
}

/** For what can be done without, such as an entry of a cache: undefined if the system will not let us read it. */
export function unlessRefused<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (isSystemError(error)) return undefined;
    throw error;
  }
}

export function messageOf(error: unknown): string {
  if (isSystemError(error)) return describeRefusal(error);
  return error instanceof Error ? error.message : String(error);
}

/**
 * Gives system errors a code and a next step. Programmer mistakes stay as they are. `folder` is where the work was
 * done, for an error that has no path of its own.
 */
export function explain(error: unknown, folder?: string): unknown {
  if (error instanceof RangeError && error.message.includes("call stack")) {
    const hint = "Check the agents' config files, and the package's manifests.";
    return new SkillpmError("limit-exceeded", "A file is nested too deeply to be read.", hint, error);
  }
  if (!isSystemError(error)) return error;
  return new SkillpmError("io", describeRefusal(error, folder), nextStepAfter(error), error);
}

/**
 * Formats items as an indented list for a message. Line breaks are escaped, so that text from a package
 * cannot forge lines of its own.
 */
export function listed(items: readonly string[]): string {
  return items.map((item) => `\n  ${item.replaceAll("\n", "\\n")}`).join("");
}

/** The first `shown` items and, if any are left out, a last one that reads "and N more", followed by `note`. */
export function firstFew(items: readonly string[], shown: number, note = ""): string[] {
  const more = items.length - shown;
  return more > 0 ? [...items.slice(0, shown), `and ${more} more${note}`] : [...items];
}

/** As `listed`, for a list that may be as long as a package has files. */
export function listedBriefly(items: readonly string[]): string {
  return listed(firstFew(items, 10));
}
