import type { Finding } from "./public-types.js";

const error = (meaning: string) => ({ severity: "error", meaning }) as const;
const warning = (meaning: string) => ({ severity: "warning", meaning }) as const;

/** Every rule, with the meaning that the manual and SARIF show. A released id keeps its meaning. */
export const auditRules = {
  interrupted: error("A change is running, or needs `recover`."),
  "lock-mismatch": error(
    "The project file and the lockfile disagree, or the lockfile says of a package what its files do not.",
  ),
  "not-installed": error("A pinned package is not there."),
  "disabled-present": error("A disabled package, or a part of it, is still there."),
  "left-over": error(
    "A part of an extension is still there, though the extension, the part or its agent was dropped.",
  ),
  "earlier-pin": error(
    "A commit has moved the pin, or a live link's folder was edited, and `install` has not followed yet.",
  ),
  "file-modified": error("A file's bytes are not the pinned ones."),
  "file-missing": error("A pinned file is not there."),
  "file-extra": error("A package's folder holds a file that is not pinned."),
  "mode-changed": error("A file has gained or lost its executable bit."),
  "link-broken": error("The folder of a live link is gone, or holds no such package any more."),
  "link-redirected": error("An agent's link leads somewhere else."),
  replaced: error("An agent's path holds another kind of thing than skillpm put there."),
  "line-endings": error("Git converted a file's line ends; `install` repairs it."),
  "link-as-file": error("Git wrote a link as a text file; `install` repairs it."),
  "entry-modified": error("An extension's entry in a config file differs."),
  "config-unreadable": error(
    "A config file that should hold an extension's entry cannot be parsed, by skillpm or by its agent.",
  ),
  "switched-off": error("A setting of the project turns off a pinned skill, plugin, hook or server."),
  "outside-commit": error("An agent's folder has a submodule, or a link to something that a clone lacks."),
  "unapproved-power": error("The bytes have hooks, MCP servers or inline shell that are not approved."),
  "patch-mismatch": error(
    "A patch file is not the one that the lockfile records, or does not give the recorded files.",
  ),
  "policy-source": error("A package's source, or its marketplace, is not among a policy's `sources`."),
  "policy-power": error("A package has a power in a policy's `denyPowers`."),
  "policy-digest": error("A package's digest is in a policy's `denyDigests`."),
  "policy-patch": error("A package is patched, and a policy has `denyPatches`."),
  "policy-signer": error("A `signers` rule matches a package, and none of those signers has signed it."),
  "policy-require": error("A package or a preset that a policy requires is missing or turned off."),
  "signature-invalid": error("A signature cannot be read, is forged, or is for other files."),
  "signature-unchecked": error("A rule rests on npm provenance that is not in the cache; use `--online`."),
  "signer-mismatch": error("The lockfile names another signer than the package has."),
  "hidden-unicode": error("Text holds characters that hide or reorder what a reviewer sees."),
  "embedded-token": error("Text holds what looks like an access token or a private key."),
  "source-mismatch": error(
    "With `--online`: the source does not hold the pinned bytes, at the pinned ref and path.",
  ),
  "commit-unreachable": error("With `--online`: no branch or tag of the repository leads to the commit."),
  "source-unchecked": error("With `--online`: the source could not be reached."),
  "audit-failed": error(
    "Only in SARIF and Markdown: an error, such as an unreadable lockfile, ended the audit. It cannot be waived.",
  ),
  "unmanaged-skill": warning("An agent would load a skill that is not in the lockfile."),
  "unmanaged-component": warning(
    "An agent would load or run something else that no package placed. The policy's `unmanaged` says whether this is reported.",
  ),
  "nested-project": warning("A folder below holds a project of its own, which this audit did not cover."),
  "patch-unused": warning("A patch file is named for no package in the lockfile."),
  "source-changed": warning("A source folder in the repository no longer gives a clone the pinned bytes."),
  litter: warning("A package's folder holds run-time litter, which is not checked."),
  "other-form": warning("The right bytes, but a copy for a link or a link for a copy."),
  "stray-unicode": warning("Text holds a single invisible character, as pasting often leaves."),
};

export type RuleId = keyof typeof auditRules;

/** Makes a finding, with the severity of its rule. */
export function finding(rule: RuleId, name: string | null, path: string, message: string): Finding {
  return { rule, severity: auditRules[rule].severity, package: name, path, message };
}
