import { environment } from "./invocation.js";

const defaultSilenceSeconds = 30;

/**
 * A server that sends a byte now and then is never silent, so a whole attempt may last only this many times
 * the limit on silence.
 */
export const deadlineFactor = 20;

/** How long a server may send nothing. */
export function silenceMs(defaultSeconds = defaultSilenceSeconds): number {
  const seconds = Number.parseFloat(environment().SKILLPM_HTTP_TIMEOUT ?? "");
  return Math.ceil(Math.min(seconds > 0 ? seconds : defaultSeconds, 86_400) * 1000);
}
