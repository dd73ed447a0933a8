import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const { version } = JSON.parse(readFileSync(new URL("package.json", import.meta.url), "utf8"));

const project = (name, folders, minutes, more = {}) => ({
  // The build sets these for the command, and unit tests import the source.
  define: { SKILLPM_VERSION: JSON.stringify(version), SKILLPM_BUILD: JSON.stringify("source") },
  test: {
    name,
    include: folders.map((folder) => `test/${folder}/**/*.test.js`),
    setupFiles: ["test/support/setup.js"],
    testTimeout: minutes * 60_000,
    // Test files share a worker, so that the command and the mock servers are loaded and compiled only once.
    isolate: false,
    unstubEnvs: true,
    ...more,
  },
});

const seeded = { globalSetup: ["test/support/choose-seed.js"] };

/** The files of test/platforms that need no stand-in when they are run on the system itself. */
const native = {
  provide: { isNative: true },
  include: [
    "scenarios",
    "kills",
    ...(process.platform === "linux" ? [] : ["lock"]),
    ...(process.platform === "win32" ? ["process-trees"] : []),
  ].map((name) => `test/platforms/${name}.test.js`),
};

export default defineConfig({
  test: {
    // Some tests wait for a timeout or a retry, so there are more workers than cores.
    maxWorkers: availableParallelism() + 1,
    projects: [
      project("quick", ["unit", "scenarios", "compatibility"], 3),
      project("process", ["process"], 3),
      project("sweeps", ["sweeps"], 40),
      project("sweeps-sample", ["sweeps"], 10, seeded),
      project("gh", ["gh"], 3),
      project("data", ["data"], 3),
      project("agents", ["agents"], 5),
      project("containers", ["containers"], 40, process.env.SKILLPM_TEST_EVERY_KILL ? {} : seeded),
      project("platforms", ["platforms"], 20, process.env.SKILLPM_TEST_EVERY_KILL ? {} : seeded),
      project("native", [], 20, native),
    ],
  },
});
