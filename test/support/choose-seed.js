// Runs once before a sample of the sweeps. The seed decides which faults the sample holds.
import { randomInt } from "node:crypto";

export function setup(project) {
  const given = process.env.SKILLPM_TEST_SEED;
  if (given && !/^\d{1,9}$/.test(given))
    throw new Error(`SKILLPM_TEST_SEED must be a whole number of at most nine digits, not "${given}".`);
  const seed = given ? Number(given) : randomInt(1e9);
  const script = `test:${project.name.replace("-", ":")}`;
  console.log(`To repeat this sample: SKILLPM_TEST_SEED=${seed} npm run ${script}`);
  project.provide("seed", seed);
}
