// Runs the built command each time that a folder's name arrives. It stays alive between runs, since
// waiters that must first start Node arrive too far apart to race.
import fs from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const [, , command] = process.argv;
const { renameSync, rmSync } = fs;
let marker;

// Between taking the lock and freeing it, hold a file that only one process can create.
fs.renameSync = (from, to) => {
  renameSync(from, to);
  if (!to.endsWith(".skillpm/lock")) return;
  marker = `${String(to)}/../../holder`;
  fs.writeFileSync(marker, "", { flag: "wx" });
};
fs.rmSync = (path, options) => {
  if (marker && path.includes(`.skillpm/lock/${process.pid}-`)) {
    rmSync(marker);
    marker = undefined;
  }
  rmSync(path, options);
};

const require = createRequire(import.meta.url);
for await (const folder of createInterface(process.stdin)) {
  process.argv = [process.execPath, command, "init", "-C", folder];
  process.exitCode = undefined;
  for (const file of Object.keys(require.cache)) delete require.cache[file];
  require(command);
  while (process.exitCode === undefined) await sleep(2);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.removeAllListeners(signal);
  for (const stream of [process.stdout, process.stderr]) stream.removeAllListeners("error");
  console.log(`done ${String(process.exitCode)}`);
}
