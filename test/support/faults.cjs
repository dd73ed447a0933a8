// Preloaded into the built command. It numbers every file operation that is not known to be a read, so a
// new kind of write is counted without being listed, and does what FAULTS says:
//   trace   a file that gets one JSON line an operation
//   at      the number of the operation to act on; or
//   match   a pattern for "<operation> <path> <second path>", with `times` (default 1) and `skip`
//   action  "kill", "stop" (SIGSTOP), or an error code to throw, in each case before the operation
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const paths = require("node:path");

const { trace, at, match, action, times = 1, skip = 0 } = JSON.parse(process.env.FAULTS);
const real = { ...fs };
const traceFile = trace && real.openSync(trace, "a");
const reads = /^(read|f?stat|lstat|realpath|access|exists|opendir|close|glob)/;
const twoPaths = /^(rename|copyFile|cp|link|symlink)$/;
const openPaths = new Map();
let count = 0;
let matches = 0;

function before(op, path, to) {
  count++;
  const isMatch =
    match &&
    new RegExp(match).test(`${op} ${path} ${to ?? ""}`) &&
    ++matches > skip &&
    matches <= skip + times;
  if (count !== at && !isMatch) return;
  if (action === "kill" || action === "stop") {
    if (action === "stop") real.writeSync(2, "paused\n");
    process.kill(process.pid, action === "kill" ? "SIGKILL" : "SIGSTOP");
    return;
  }
  throw Object.assign(new Error(`${action}: injected, ${op} '${path}'`), { code: action, syscall: op, path });
}

function record(entry) {
  if (traceFile) real.writeSync(traceFile, `${JSON.stringify(entry)}\n`);
}

const pathOf = (value) => (typeof value === "number" ? openPaths.get(value) : paths.resolve(String(value)));
const isWriting = (flags = "r") => (typeof flags === "number" ? (flags & 3) !== 0 : flags !== "r");

for (const name of Object.keys(fs).filter((key) => key.endsWith("Sync") && !reads.test(key))) {
  const op = name.slice(0, -"Sync".length);
  fs[name] = (...args) => {
    // As bytes it goes through open and write, so a fault can fall between the two.
    if (op === "writeFile") return real[name](args[0], Buffer.from(args[1]), args[2]);
    const [path, to] =
      op === "symlink"
        ? [pathOf(args[1])]
        : [pathOf(args[0]), twoPaths.test(op) ? pathOf(args[1]) : undefined];
    if (op === "open" && !isWriting(args[1])) return real[name](...args);
    if (path === undefined) return real[name](...args);
    before(op, path, to);
    const number = count;
    const result = real[name](...args);
    if (op === "open") openPaths.set(result, path);
    record({
      number,
      op,
      path,
      to,
      ...(op === "mkdir" ? { made: args[1]?.recursive ? (result ?? null) : path } : {}),
    });
    return result;
  };
}
fs.closeSync = (file) => {
  openPaths.delete(file);
  real.closeSync(file);
};

const { open } = fs.promises;
for (const name of Object.keys(fs.promises).filter(
  (key) => typeof fs.promises[key] === "function" && !reads.test(key),
)) {
  fs.promises[name] = () => Promise.reject(new Error(`faults.cjs does not follow fs.promises.${name}`));
}
fs.promises.open = async (path, flags) => {
  if (isWriting(flags)) throw new Error("faults.cjs does not follow writes through a FileHandle");
  const handle = await open(path, flags);
  const sync = handle.sync.bind(handle);
  handle.sync = async () => {
    before("fsync", paths.resolve(path));
    const number = count;
    await sync();
    record({ number, op: "fsync", path: paths.resolve(path) });
  };
  return handle;
};
syncBuiltinESMExports();
// The very last number, failed operations included.
process.on("exit", () => record({ number: count, op: "exit" }));
