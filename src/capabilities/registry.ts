import { capabilityPattern } from "../manifest/vocabulary.js";
import { throwIfCancelled } from "../platform/context.js";
import { messageOf, SkillpmError } from "../platform/errors.js";
import { redact } from "../platform/secrets.js";
import type { CapabilityRegistry, Provider, ProviderOffer, ProviderSummary, Registration } from "./types.js";

interface Member {
  provider: Provider;
  registration: ProviderSummary & Registration;
  /** The repository that the provider's first successful probe reached. */
  boundTo?: string | null | undefined;
  /** The latest probe. An earlier one that ends later is ignored. */
  probing?: Promise<void>;
}

/** Only the project file and the host's own code add providers; nothing in a package can. */
export function createRegistry(providers: readonly Provider[], signal?: AbortSignal): CapabilityRegistry {
  const members = providers.map(memberOf);
  const has = (capability: string) =>
    members.some(({ registration }) => registration.capabilities.includes(capability));
  return {
    get providers() {
      return members.map(({ registration }) => registration);
    },
    has,
    async register(provider) {
      if (
        members.some(({ registration: { name, state } }) => name === provider.name && state !== "disposed")
      ) {
        throw new SkillpmError(
          "usage",
          `A provider named ${provider.name} is registered already.`,
          "Dispose of it first.",
        );
      }
      const member = memberOf(provider);
      members.push(member);
      await probe(member, signal);
      return member.registration;
    },
    async negotiate(needed) {
      for (const member of members) {
        const couldHelp =
          needed?.some((one) => !has(one) && (member.provider.offers?.includes(one) ?? true)) ?? true;
        if (couldHelp) await (member.probing ?? probe(member, signal));
      }
    },
    async refresh() {
      await Promise.all(
        members.filter(({ probing }) => probing !== undefined).map((member) => probe(member, signal)),
      );
    },
    async dispose() {
      await Promise.all(members.map(({ registration }) => registration.dispose()));
    },
  };
}

function memberOf(provider: Provider): Member {
  const registration = {
    ...summaryOf(provider, "unprobed", null),
    async dispose() {
      if (registration.state === "disposed") return;
      Object.assign(registration, summaryOf(provider, "disposed", "it was disposed of"));
      await provider.dispose?.();
    },
  };
  return { provider, registration };
}

function probe(member: Member, signal: AbortSignal | undefined): Promise<void> {
  const { provider, registration } = member;
  if (registration.state === "disposed") return Promise.resolve();
  const probing: Promise<void> = ask(provider).then((offer) => {
    if (member.probing === probing && registration.state !== "disposed")
      Object.assign(registration, summariseOffer(member, offer));
    return throwIfCancelled(signal);
  });
  member.probing = probing;
  return probing;
}

async function ask(provider: Provider): Promise<ProviderOffer | string> {
  try {
    return await provider.probe();
  } catch (error) {
    return redact(messageOf(error)).replace(/\.$/, "");
  }
}

function summariseOffer(member: Member, offer: ProviderOffer | string): ProviderSummary {
  const { provider } = member;
  const refused = (reason: string) => summaryOf(provider, "unavailable", reason);
  if (typeof offer === "string") return refused(offer);
  const malformed = offer.capabilities.find((one) => !capabilityPattern.test(one));
  if (malformed !== undefined) return refused(`"${malformed}" is not a capability`);
  member.boundTo ??= offer.repositoryId;
  if (member.boundTo && member.boundTo !== offer.repositoryId) {
    return refused(
      `it was proved for the repository ${member.boundTo}, and now reaches another; open a new registry for that`,
    );
  }
  return {
    ...summaryOf(provider, offer.asserted ? "asserted" : "ready", null),
    identity: offer.identity ?? null,
    host: offer.host ?? null,
    repositoryId: offer.repositoryId ?? null,
    version: offer.version ?? null,
    capabilities: [...new Set(offer.capabilities)],
    unavailable: { ...offer.unavailable },
    constraints: [...(offer.constraints ?? [])],
  };
}

function summaryOf(
  { name, type = "host", offers = [] }: Provider,
  state: ProviderSummary["state"],
  reason: string | null,
): ProviderSummary {
  const unavailable = Object.fromEntries(reason === null ? [] : offers.map((one) => [one, reason]));
  return {
    name,
    type,
    state,
    reason,
    identity: null,
    host: null,
    repositoryId: null,
    version: null,
    capabilities: [],
    unavailable,
    constraints: [],
  };
}

/**
 * Splits capabilities into the proved and the unavailable. Each comes with the reason why it is not proved,
 * or with undefined if it is.
 */
export function splitByProof(
  all: Iterable<readonly [string, string | undefined]>,
): Pick<ProviderOffer, "capabilities" | "unavailable"> {
  const results = [...all];
  return {
    capabilities: results.flatMap(([capability, why]) => (why === undefined ? capability : [])),
    unavailable: Object.fromEntries(
      results.flatMap(([capability, why]) => (why === undefined ? [] : [[capability, why]])),
    ),
  };
}

/** Each provider's reason for lacking a capability. */
export function reasonsAgainst(providers: readonly ProviderSummary[], capability: string): string[] {
  return providers.flatMap(({ name, unavailable }) =>
    Object.hasOwn(unavailable, capability) ? `${name}: ${unavailable[capability]}` : [],
  );
}
