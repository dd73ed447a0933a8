export { routeCheck } from "./check.js";
export { routeCoverage } from "./coverage.js";
export { routeDelegation } from "./delegation.js";
export { route, routeHook } from "./route.js";
export type * from "./types.js";
