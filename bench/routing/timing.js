import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const command = fileURLToPath(new URL("../../bin/skillpm.cjs", import.meta.url));
const rounds = 101;

/**
 * Times each named call of `route` against `node -e 0`, and gives a line for each. Runs alternate, so that a busy
 * machine slows all alike. `options.env` should be nearly empty: a variable such as NODE_EXTRA_CA_CERTS slows every
 * start, and would flatter the ratio.
 */
export function timeRatios(calls, options) {
  const commands = [["-e", "0"], ...Object.values(calls).map((args) => [command, "route", ...args])];
  const times = Array.from({ length: rounds }, () =>
    commands.map((args) => {
      const start = performance.now();
      const { status } = spawnSync(process.execPath, args, {
        ...options,
        maxBuffer: Number.POSITIVE_INFINITY,
      });
      if (status !== 0) throw new Error(`node ${args.join(" ")} failed.`);
      return performance.now() - start;
    }),
  );
  const [bare, ...medians] = commands.map(
    (_, at) => times.map((round) => round[at]).toSorted((left, right) => left - right)[(rounds - 1) / 2],
  );
  return [
    `The first call: ${times[0][1].toFixed(0)} ms`,
    ...Object.keys(calls).map(
      (name, at) =>
        `${name}: ${(medians[at] / bare).toFixed(2)} times node -e 0 (medians ${medians[at].toFixed(0)} and ${bare.toFixed(0)} ms)`,
    ),
  ];
}
