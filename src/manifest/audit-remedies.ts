// The next step for the findings whose messages give none. A report is read by someone who did not run the audit, and
// one edit can give many findings, so it says each step once.

import type { RuleId } from "./audit-rules.js";
import { projectFileName } from "./names.js";

const ofEdit =
  "Undo the edit, or run `skillpm install --force`, which saves it and writes what is pinned. To keep an edit of a package's files, run `skillpm patch NAME`.";

const ofNamesake =
  "If a server or a file is your own, and only shares a package's name for it, rename it or waive the finding.";
const ofSource = "Restore the lockfile, or run `skillpm update NAME` to pin what the source has now.";

const remedies: Partial<Record<RuleId, string>> = {
  "file-modified": ofEdit,
  "file-missing": ofEdit,
  "file-extra": ofEdit,
  "mode-changed": ofEdit,
  "link-redirected": ofEdit,
  replaced: ofEdit,
  "entry-modified": "Undo the edit of the entry, or delete the entry and run `skillpm install`.",
  "lock-mismatch": `After an edit of \`${projectFileName}\`, run \`skillpm install\` and commit what it changes. Undo an edit of the lockfile.`,
  "left-over": ofNamesake,
  "disabled-present": ofNamesake,
  "config-unreadable": "Correct the config file, so that its agent can read it.",
  "source-mismatch": ofSource,
  "commit-unreachable": ofSource,
  "unmanaged-component":
    "Delete what no package placed, or install it from a package. To accept it, add what `skillpm audit --format waivers` prints to the policy.",
  litter: "Delete the litter, and keep it out of git.",
};

/** In Markdown. */
export function remedyOf(rule: string): string | undefined {
  return remedies[rule as RuleId];
}
