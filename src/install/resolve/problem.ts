// What the search needs to know of packages. It knows nothing of sources, so it can be checked against brute force.

/** A constraint on a name. Two with the same key ask for the same thing, whoever declares them. */
export interface Need {
  name: string;
  key: string;
}

/** The needs on one name, in the order in which they arose. */
export type Needs<N> = readonly [N, ...N[]];

export interface Version<N> {
  meets(need: N): boolean;
  needs: readonly N[];
  /** It stands for a package that could not be read, so that the search goes on and one run reports every failure. */
  isFailure?: boolean;
  /** It is a failure that lasts, such as a package that is not there, so an older version may be taken to avoid it. */
  isAvoidable?: boolean;
  /** Its source has nothing else for these needs. */
  isOnly?: boolean;
  /** It is older than a pin that meets every need. */
  isDowngrade?: boolean;
}

export interface Problem<N extends Need, V extends Version<N>> {
  requests: readonly N[];
  /** Whether any name is refreshed. */
  isUpdate: boolean;
  /** Whether a newer version of a name matters more than the pins of others. */
  refreshes(name: string): boolean;
  /** The version that a name has now and should keep. A refreshed name has none. */
  pinned(name: string): V | undefined;
  /** A version that meets every need and has none. It takes the place of a name on which there is a conflict. */
  standIn(name: string): V;
  /**
   * The versions of a name, the best first: at least all that meet its `basis`. Before a version is downloaded,
   * `rulesOut` is shown what is known of it. That sketch must meet every need that the version might meet.
   */
  versions(needs: Needs<N>, rulesOut: (sketch: V) => boolean): AsyncIterable<V> | Iterable<V>;
  /** Those of the needs that decide which versions there are. */
  basis(needs: Needs<N>): readonly N[];
  /** Whether another need would lead to further versions, as a range does where only a branch was asked for. */
  widens(needs: Needs<N>, other: N): boolean;
  /** Is told of names that will be decided soon, so that it can fetch them together. */
  prepare(open: readonly Needs<N>[]): Promise<void>;
}

/** Why one version cannot be taken. */
export interface Rejection<N, V> {
  version: V;
  /** A need on its name that it does not meet. */
  missed?: N;
  /** Those of its own needs that are at fault. */
  declared: readonly N[];
  /** What it leads to. Without this, `declared` is a need that a version which is already chosen does not meet. */
  cause?: DeadEnd<N, V>;
}

/**
 * What is learnt when no version of a name will do: no solution has all of `needs` and also, for each of `unmet`, a
 * version that does not meet it. It speaks of needs and not of versions, so it rules out many versions at once.
 */
export interface DeadEnd<N, V> {
  name: string;
  needs: readonly N[];
  unmet: readonly N[];
  rejections: readonly Rejection<N, V>[];
}

/** Ends a search that has gone on for too long. */
export class SearchTooLong extends Error {}
