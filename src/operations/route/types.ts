import type { Finding } from "../../manifest/public-types.js";
import type { Coverage, Delegation, RouteKind, Routing } from "../../routing/types.js";
import type { Report, ScopeOptions } from "../types.js";

export type * from "../../routing/types.js";

/** What a host is and has. A filter that is left out hides nothing. */
export interface RouteFilter extends ScopeOptions {
  profile?: string | undefined;
  tools?: readonly string[] | undefined;
}

export interface WorkOptions extends RouteFilter {
  request?: string | undefined;
  /** The paths that the work changes, from `cwd`. */
  paths?: readonly string[] | undefined;
  /** Add the paths that git sees as changed since the last commit. */
  changed?: boolean | undefined;
}

/** With no request, the result is the catalog. */
export interface RouteOptions extends WorkOptions {
  kind?: RouteKind | undefined;
}

export interface RouteResult extends Routing, Report {}

export interface RouteHookOptions extends Omit<RouteOptions, "request"> {
  /** The JSON that the agent gave its prompt hook. */
  input: string;
}

export interface RouteHookResult extends Report {
  /** The hook's event, which the answer must name. */
  event: string;
  /** Null unless the match is confident. */
  briefing: Routing["briefing"];
}

export interface RouteDelegationOptions extends WorkOptions {
  workflow?: string | undefined;
  /** Default: `start`. */
  phase?: Delegation["phase"] | undefined;
  /** The user has allowed delegation. */
  allowDelegation?: boolean | undefined;
}

export interface RouteDelegationResult extends Delegation, Report {}

export interface RouteCheckResult extends Report {
  ok: boolean;
  /** How many entries could be read. */
  checked: number;
  findings: Finding[];
}

export interface RouteCoverageResult extends Coverage, Report {}
