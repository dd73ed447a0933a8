import { dirname, resolve } from "node:path";
import { parseDocument, readText } from "../manifest/documents.js";
import { invalidFile, refuseRepeatedKeys } from "../manifest/json.js";
import { limits } from "../manifest/limits.js";
import type { PresetPin } from "../manifest/schemas/lockfile.js";
import type { PolicyRules } from "../manifest/schemas/policy.js";
import type { Settings } from "../manifest/schemas/project.js";
import type { Scope } from "../manifest/scope.js";
import { absolutePath, environment } from "../platform/invocation.js";

export interface Policy {
  rules: PolicyRules;
  /** Its file, as messages name it. */
  file: string;
  /** What its paths are relative to. */
  folder: string;
  /** Whether it comes from outside the project file, where a pull request cannot change it. */
  isOuter: boolean;
  /** Set if it is a preset's. Such a policy can only forbid, and its waivers count only against its own rules. */
  isPreset?: true;
  /** For a preset: the texts of the files that its signer rules name, which the lockfile holds. */
  keys?: Readonly<Record<string, string>>;
}

/** A layer of a project's settings. */
interface Layer {
  file: string;
  folder: string;
  settings: Settings;
  preset?: { pin: PresetPin };
}

/** Every policy that must hold. The flag adds to the variable, so that neither can switch the other off. */
export function readPolicies(
  { scope, layers }: { scope: Scope; layers: readonly Layer[] },
  given: string | undefined,
): Policy[] {
  const { SKILLPM_POLICY: standing } = environment();
  // The variable's path starts from where the command was run, since it was not written with any -C in mind.
  const outer = new Map([
    ...(standing ? [[absolutePath(standing), standing] as const] : []),
    ...(given === undefined ? [] : [[resolve(scope.cwd, given), given] as const]),
  ]);
  const policies = [...outer].map(([path, file]): Policy => {
    const text = readText(path, file, limits.manifestBytes);
    if (text === undefined)
      throw invalidFile(
        file,
        " does not exist",
        "Check --policy and SKILLPM_POLICY: a policy is never skipped.",
      );
    const rules = parseDocument("policy", text, file);
    refuseRepeatedKeys(text, file);
    return { rules, file, folder: dirname(path), isOuter: true };
  });
  for (const { file, folder, settings, preset } of layers) {
    const inherited = preset && ({ isPreset: true, keys: preset.pin.keys ?? {} } as const);
    if (settings.policy)
      policies.push({ rules: settings.policy, file, folder, isOuter: false, ...inherited });
  }
  for (const policy of policies) checkSignerRules(policy);
  return policies;
}

function checkSignerRules({ rules: { signers = [] }, file, isOuter }: Policy): void {
  for (const [at, { publicKey, certificateRoot, identity, issuer }] of signers.entries()) {
    const kinds = [publicKey, certificateRoot, identity].filter((kind) => kind !== undefined);
    if (kinds.length === 1 && (identity === undefined) === (issuer === undefined)) continue;
    throw invalidFile(
      file,
      `: ${isOuter ? "" : "policy."}signers.${at} needs exactly one of publicKey, certificateRoot, or identity with issuer`,
    );
  }
}
