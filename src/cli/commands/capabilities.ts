import type { CapabilitiesResult } from "../../operations/capabilities.js";
import { defineCommand, withTrustFlags } from "../define.js";
import type { Flags } from "../run.js";
import { run } from "../run.js";
import { table } from "../text.js";

export const capabilities = () =>
  withTrustFlags(
    defineCommand("capabilities", "show which capabilities are available, from whom, and why not", [
      ["capabilities", "probes every provider, and writes nothing"],
    ]).option("--offline", "use only what is on this machine"),
  ).action((flags: Flags) =>
    run(flags, async (call) => (await import("../../operations/capabilities.js")).capabilities(call), render),
  );

function render({ capabilities: all, providers }: CapabilitiesResult): string[] {
  const rows = all.map(({ name, available, asserted, providers: holders, neededBy }) => {
    // The second table says why a whole provider is unavailable, so each capability only points to it.
    const why = providers
      .filter(({ unavailable }) => Object.hasOwn(unavailable, name))
      .map((provider) =>
        provider.reason === null
          ? `${provider.name}: ${provider.unavailable[name]}`
          : `${provider.name} is unavailable`,
      );
    return [
      name,
      asserted ? "asserted" : available ? "available" : "unavailable",
      (available ? holders.join(", ") : why.join("; ") || "no provider offers it") +
        (neededBy.length > 0 ? ` (needed by ${neededBy.join(", ")})` : ""),
    ];
  });
  const states = providers.map(
    ({ name, state, reason, version, identity, host, repositoryId, constraints }) => {
      const facts = [
        version && `version ${version}`,
        identity && `as ${identity}`,
        host && `on ${host}`,
        repositoryId && `repository ${repositoryId}`,
      ];
      return [name, state, reason ?? [...facts, ...constraints].filter(Boolean).join(", ")];
    },
  );
  return [
    ...table([["Capability", "State", "From, or why not"], ...rows]),
    "",
    ...table([["Provider", "State", ""], ...states]),
  ];
}
