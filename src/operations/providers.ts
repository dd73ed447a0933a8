import { providerNeeds } from "../activation/trust.js";
import { declaredProviders } from "../capabilities/declared.js";
import { createRegistry } from "../capabilities/registry.js";
import type { CapabilityRegistry } from "../capabilities/types.js";
import type { ProjectFile } from "../manifest/project-file.js";
import type { Scope } from "../manifest/scope.js";
import { present } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { isTrusted } from "./guard.js";
import type { TrustOptions } from "./types.js";

export function projectRegistry(
  scope: Scope,
  { settings: { providers = {} } }: ProjectFile,
  context: Context,
  options: TrustOptions,
): CapabilityRegistry {
  const requireTrustIn = async (name: string) => {
    if (await isTrusted(scope, providerNeeds({ [name]: present(providers[name]) }), options)) return;
    throw new Error(
      "the project is not trusted to run it; see `skillpm status`, then run `skillpm trust` or pass --trust",
    );
  };
  return createRegistry(
    declaredProviders(scope.global ? scope.cwd : scope.root, providers, context, requireTrustIn),
    context.signal,
  );
}
