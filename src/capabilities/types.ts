/** What a successful probe proves. */
export interface ProviderOffer {
  /** Who it acts as. */
  identity?: string | null | undefined;
  host?: string | null | undefined;
  /** The repository's immutable id. If a later probe gives another, the capabilities are withdrawn. */
  repositoryId?: string | null | undefined;
  version?: string | null | undefined;
  capabilities: readonly string[];
  /** For each capability that it lacks, why. */
  unavailable?: Readonly<Record<string, string>> | undefined;
  /** Limits on what it has, in words. */
  constraints?: readonly string[] | undefined;
  /** Whether it is somebody's word, and not proved. */
  asserted?: boolean | undefined;
}

export interface Provider {
  name: string;
  /** Default: `host`. */
  type?: string | undefined;
  /** All that it could ever have. It is not probed for anything else. */
  offers?: readonly string[] | undefined;
  /** Must write nothing. Throwing means that it has nothing, for that reason. */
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
  /** For each capability that it could have and lacks, why. */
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
  /** Probes again those that were probed, as after a logout. */
  refresh(): Promise<void>;
  dispose(): Promise<void>;
}
