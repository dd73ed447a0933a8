import { declaredProviders } from "../capabilities/declared.js";
import { createRegistry } from "../capabilities/registry.js";
import type { CapabilityRegistry } from "../capabilities/types.js";
import type { Scope } from "../manifest/scope.js";
import { assertDefined } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { quotedCommand } from "../platform/hints.js";
import type { TrustOptions } from "../types.js";
import { providerGrants } from "./grants.js";
import type { Layered } from "./layers.js";
import { isTrusted } from "./trust.js";

/** The providers of capabilities that a project has. One that runs a command does so only once it is trusted. */
export function projectRegistry(
  scope: Scope,
  { settings: { providers = {} } }: Pick<Layered, "settings">,
  context: Context,
  options: TrustOptions,
): CapabilityRegistry {
  const requireTrustIn = async (name: string) => {
    if (await isTrusted(scope, providerGrants({ [name]: assertDefined(providers[name]) }), options)) return;
    throw new Error(
      `the project is not trusted to run it; see ${quotedCommand`status`}, then run ${quotedCommand`trust`} or pass --trust`,
    );
  };
  return createRegistry(
    declaredProviders(scope.global ? scope.cwd : scope.root, providers, context, requireTrustIn),
    context.signal,
  );
}
