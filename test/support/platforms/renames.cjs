// Preloaded on Windows and the Mac, where faults.cjs cannot serve: Windows has no signal that pauses a process. It
// numbers the renames, prints "rename <n> <target>" before each, and does what SKILLPM_TEST_RENAME says:
//   at or match   the rename to act on, by its number or by a pattern for its target
//   after         to act after that rename, and not before it
//   action        "kill", or "pause" until the file `resume` exists in the folder above the current one
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");

const given = process.env.SKILLPM_TEST_RENAME;
delete process.env.SKILLPM_TEST_RENAME;

if (given) {
  const { at, match, after, action } = JSON.parse(given);
  const { renameSync } = fs;
  let count = 0;
  const act = () => {
    fs.writeSync(2, `${action}\n`);
    if (action === "kill") process.kill(process.pid, "SIGKILL");
    while (!fs.existsSync("../resume")) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
  };
  fs.renameSync = (from, to) => {
    const target = String(to).replaceAll("\\", "/");
    fs.writeSync(2, `rename ${++count} ${target}\n`);
    const isChosen = count === at || (match && new RegExp(match).test(target));
    if (isChosen && !after) act();
    renameSync(from, to);
    if (isChosen && after) act();
  };
  syncBuiltinESMExports();
}
