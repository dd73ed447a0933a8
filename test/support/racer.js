// Runs the built command each time that a folder's name arrives. It stays alive between runs, since
// waiters that must first start Node arrive too far apart to race.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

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
syncBuiltinESMExports();

let round = 0;
for await (const folder of createInterface(process.stdin)) {
  process.argv = [process.execPath, command, "init", "-C", folder];
  await import(`${pathToFileURL(command).href}?${round++}`);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.removeAllListeners(signal);
  for (const stream of [process.stdout, process.stderr]) stream.removeAllListeners("error");
  console.log(`done ${process.exitCode}`);
}
