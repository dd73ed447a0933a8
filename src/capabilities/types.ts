/** What a successful probe proves. */
export interface ProviderOffer {
  /** The account that the provider acts as. */
  identity?: string | null | undefined;
  host?: string | null | undefined;
  /** The repository's immutable id. If a later probe gives another, the capabilities are withdrawn. */
  repositoryId?: string | null | undefined;
  version?: string | null | undefined;
  capabilities: readonly string[];
  /** The reason for each capability that it lacks. */
  unavailable?: Readonly<Record<string, string>> | undefined;
  /** Limits on its capabilities, in words. */
  constraints?: readonly string[] | undefined;
  /** True if the capabilities are only declared, and were not proved. */
  asserted?: boolean | undefined;
}

export interface Provider {
  name: string;
  /** Default: `host`. */
  type?: string | undefined;
  /** Every capability that it could ever have. It is not probed for any other. */
  offers?: readonly string[] | undefined;
  /**
   * Must write nothing. If it throws, the provider has no capabilities, and the error's message is the
   * reason.
   */
  probe(): ProviderOffer | Promise<ProviderOffer>;
  dispose?(): void | Promise<void>;
}

export interface ProviderSummary {
  name: string;
  type: string;
  state: "unprobed" | "ready" | "asserted" | "unavailable" | "disposed";
  /** Why it is unavailable, and what would help. */
  reason: string | null;
  identity: string | null;
  host: string | null;
  repositoryId: string | null;
  version: string | null;
  capabilities: string[];
  /** The reason for each capability that it could have, but lacks. */
  unavailable: Record<string, string>;
  constraints: string[];
}

/** A provider's present state. */
export interface Registration extends Readonly<ProviderSummary> {
  /** Withdraws its capabilities at once, for good. */
  dispose: () => Promise<void>;
}

export interface CapabilityRegistry {
  readonly providers: readonly Registration[];
  /** Whether some provider has exactly this capability now. None implies another. */
  has(capability: string): boolean;
  /** Probes a provider of the host's own, and adds it. */
  register(provider: Provider): Promise<Registration>;
  /** Probes providers in turn until these are all available. With no list, probes every one. */
  negotiate(needed?: readonly string[]): Promise<void>;
  /** Probes again the providers that were probed before, for example after a logout. */
  refresh(): Promise<void>;
  dispose(): Promise<void>;
}
