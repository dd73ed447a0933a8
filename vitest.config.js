import { defineConfig } from "vitest/config";

const project = (name, include, minutes, exclude = []) => ({
  test: { name, include, exclude, testTimeout: minutes * 60_000 },
});

export default defineConfig({
  test: {
    // The tests mostly wait for the processes that they start.
    maxWorkers: "100%",
    projects: [
      project("quick", ["test/**/*.test.js"], 3, ["test/sweeps/**", "test/data/**", "test/gh/**"]),
      project("sweeps", ["test/sweeps/*.test.js"], 40),
      project("gh", ["test/gh/*.test.js"], 3),
      project("data", ["test/data/*.test.js"], 3),
    ],
  },
});
