import { reasonsAgainst } from "../capabilities/registry.js";
import type { CapabilityRegistry, ProviderSummary } from "../capabilities/types.js";
import { isReplaySafe, knownCapabilities } from "../manifest/vocabulary.js";
import { groupBy, sortedEntries } from "../platform/collections.js";
import { operate } from "../project/context.js";
import { readLayers } from "../project/layered-files.js";
import { projectRegistry } from "../project/providers.js";
import { readSettings } from "../project/state.js";
import type { Report, SourceOptions, TrustOptions } from "../types.js";

export interface CapabilitiesOptions extends SourceOptions, TrustOptions {}

export interface CapabilityStatus {
  name: string;
  available: boolean;
  /** Whether only static providers offer it, so that no probe has confirmed it. */
  asserted: boolean;
  /** Whether a use of it may be repeated without asking. */
  replay: "safe" | "never";
  providers: string[];
  /** Why providers that do not offer it cannot. */
  reasons: string[];
  neededBy: string[];
}

export interface CapabilitiesResult extends Report {
  capabilities: CapabilityStatus[];
  providers: ProviderSummary[];
}

/** Probes every provider, and reports which capabilities are available. It installs and changes nothing. */
export function capabilities(options: CapabilitiesOptions = {}): Promise<CapabilitiesResult> {
  return operate("capabilities", options, async (scope, context) => {
    const project = await readLayers(scope, context);
    const registry = projectRegistry(scope, project, context, options);
    await registry.negotiate();
    const providers = registry.providers.map(({ dispose: _dispose, ...summary }) => summary);
    const needs = sortedEntries(project.pins).flatMap(([by, { requires }]) =>
      (requires?.capabilities ?? []).map((name) => ({ name, by })),
    );
    const needers = groupBy(needs, ({ name }) => name);
    const named = providers.flatMap((one) => [...one.capabilities, ...Object.keys(one.unavailable)]);
    const statuses = [...new Set([...knownCapabilities, ...named, ...needers.keys()])].map(
      (name): CapabilityStatus => {
        const holders = providers.filter((one) => one.capabilities.includes(name));
        return {
          name,
          available: holders.length > 0,
          asserted: holders.length > 0 && holders.every(({ state }) => state === "asserted"),
          replay: isReplaySafe(name) ? "safe" : "never",
          providers: holders.map((one) => one.name),
          reasons: reasonsAgainst(providers, name),
          neededBy: needers.get(name)?.map(({ by }) => by) ?? [],
        };
      },
    );
    return { capabilities: statuses, providers };
  });
}

/**
 * Returns a registry of the project's providers, none of them probed yet. Pass it to a change, a catalog or a consumer
 * as `capabilities`.
 */
export async function openCapabilities(options: CapabilitiesOptions = {}): Promise<CapabilityRegistry> {
  const { registry } = await operate("capabilities", options, async (scope, context) => ({
    registry: projectRegistry(scope, readSettings(scope), context, options),
  }));
  return registry;
}
