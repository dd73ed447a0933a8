// Runs the built command each time that a folder's name arrives. It stays alive between runs, since
// waiters that must first start Node arrive too far apart to race.
import fs from "node:fs";
import { createInterface } from "node:readline";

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

// The command is loaded only now, so that it sees the functions above.
const { runMain } = await import("./main.js");
for await (const folder of createInterface(process.stdin)) {
  const { code, stdout, stderr } = await runMain(["init", "-C", folder], { env: process.env });
  process.stderr.write(stderr);
  console.log(`${stdout}done ${code}`);
}
