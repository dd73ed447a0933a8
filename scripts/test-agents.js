// Installs the real agents and runs their tests with no network. Leading arguments that are ids choose the agents,
// and the rest go to vitest.
import { runOffline } from "../test/support/agents/network.js";
import { installProgram, programs } from "../test/support/agents/programs.js";

const words = process.argv.slice(2);
const named = [];
while (Object.hasOwn(programs, words[0] ?? "")) named.push(words.shift());
const ids = named.length > 0 ? named : Object.keys(programs);

try {
  for (const id of ids) installProgram(id);
  const folders = ids.map((id) => `test/agents/${id}/`);
  process.exitCode = runOffline([
    "node_modules/.bin/vitest",
    "run",
    "--project",
    "agents",
    ...folders,
    ...words,
  ]);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
