// The real node.exe under Wine, as an ordinary user. Drive C: is a folder that Linux programs can work in too.
import { spawn } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { startGitRelay } from "./git-relay.js";
import { asUser, cached, checkout, inScratch, run, tools, windowsNode } from "./tools.js";

const drive = () => inScratch("wine/drive_c");

/** Some of the checkout is on the drive too. Linux's root is not, so that Windows finds no /proc. */
const mounts = () => [
  [tools.node, "node"],
  [join(checkout, "dist"), "skillpm/dist"],
  [join(checkout, "test/support"), "skillpm/test/support"],
];

/** A Linux path, as Windows names it. Any other text stays as it is. */
export function windowsPath(text) {
  const [from, to] = [[drive(), ""], ...mounts()].find(([folder]) => text.startsWith(`${folder}/`)) ?? [];
  return from ? `C:${join("/", to, text.slice(from.length)).replaceAll("/", "\\")}` : text;
}

const wineEnv = (prefix = inScratch("wine")) => ({
  PATH: process.env.PATH,
  HOME: inScratch("wine-home"),
  TMPDIR: inScratch("wine-home"),
  LANG: "C.UTF-8",
  WINEPREFIX: prefix,
  WINEDEBUG: "-all",
  // Wine would otherwise offer to download .NET and a browser, and start a debugger for a crash.
  WINEDLLOVERRIDES: "mscoree,mshtml=;winedbg.exe=d",
});

function runAsUser(words, { prefix, cwd } = {}) {
  // Wine's background processes keep their output open, so a pipe would never end.
  const log = inScratch("wine.log");
  const file = fs.openSync(log, "w");
  try {
    run(asUser[0], [...asUser.slice(1), ...words], {
      cwd,
      env: wineEnv(prefix),
      stdio: ["ignore", file, file],
    });
  } catch (error) {
    throw new Error(`${error.message}${fs.readFileSync(log, "utf8")}`, { cause: error });
  } finally {
    fs.closeSync(file);
  }
}

export async function startWine() {
  for (const name of ["wine", "wine-home", "wine-changes", "wine-work"]) fs.mkdirSync(inScratch(name));
  const [version] = /[\d.]+/.exec(run("wine", ["--version"], { env: wineEnv() }));
  const clean = cached(`wine-${version}`, (prefix) => {
    fs.mkdirSync(prefix);
    runAsUser(["sh", "-c", "wineboot --init && wine winecfg -v win10 && wineserver --wait"], { prefix });
    for (const name of ["dosdevices/z:", "wineserver"]) fs.rmSync(join(prefix, name), { force: true });
  });
  // Each run writes to a layer of its own, so the cached prefix stays as it was made.
  const layers = `lowerdir=${clean},upperdir=${inScratch("wine-changes")},workdir=${inScratch("wine-work")}`;
  run("mount", ["-t", "overlay", "-o", layers, "none", inScratch("wine")]);
  const mount = (words, to) => {
    fs.mkdirSync(join(drive(), to), { recursive: true });
    run("mount", [...words, join(drive(), to)]);
  };
  for (const [from, to] of mounts()) mount(["--bind", "-o", "ro", from], to);
  mount(["-t", "tmpfs", "none"], "work");
  runAsUser(["sh", "-c", "wineserver --persistent && wineboot"], { cwd: drive() });

  const standIn = cached(`stand-in-${windowsNode}`, buildStandIn);
  fs.copyFileSync(join(standIn, "stand-in.exe"), join(drive(), "work/stand-in.exe"));
  const port = await startGitRelay(drive());
  writeProgram(
    join(drive(), "work/git/git.exe"),
    `require("C:/skillpm/test/support/platforms/git-client.cjs")(${port});`,
  );
}

/** A copy of node.exe that takes no flags of its own, and runs the script that has its name and lies beside it. */
function buildStandIn(folder) {
  const cwd = join(drive(), "work");
  const main = `require("node:module").createRequire(process.execPath)(process.execPath.replace(/exe$/i, "cjs"));`;
  const config = { main: "main.cjs", output: "main.blob", disableExperimentalSEAWarning: true };
  fs.writeFileSync(join(cwd, "main.cjs"), main);
  fs.writeFileSync(join(cwd, "sea.json"), JSON.stringify(config));
  runAsUser(["wine", "C:\\node\\node.exe", "--experimental-sea-config", "sea.json"], { cwd });
  const program = join(folder, "stand-in.exe");
  fs.mkdirSync(folder);
  fs.copyFileSync(join(tools.node, "node.exe"), program);
  const fuse = ["--sentinel-fuse", "NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2"];
  const postject = join(tools.postject, "node_modules/.bin/postject");
  run(postject, [program, "NODE_SEA_BLOB", join(cwd, "main.blob"), ...fuse]);
}

/** Makes a real Windows program at `path`, which ends in .exe and runs this CommonJS script. */
export function writeProgram(path, script) {
  fs.mkdirSync(join(path, ".."), { recursive: true });
  fs.linkSync(join(drive(), "work/stand-in.exe"), path);
  fs.writeFileSync(path.replace(/exe$/, "cjs"), script);
}

/** The PATH of a Windows machine that has Node and git. */
export const windowsSearchPath = "C:\\node;C:\\work\\git;C:\\windows\\system32";

export function windows() {
  return {
    disk: join(drive(), "work"),
    // This is how Git for Windows sets itself up. The variable outranks what Linux's git finds out about the disk.
    gitConfig: "[core]\nautocrlf = true\n",
    env: { GIT_CONFIG_PARAMETERS: "'core.filemode=false' 'core.symlinks=false' 'core.ignorecase=true'" },
    startNode,
  };
}

/**
 * Paths on the drive are translated where they are a whole argument or value. node.exe cannot use a Unix pipe, so
 * it gets no input, and its output goes through files.
 */
function startNode(args, { cwd, env: { HOME, TMPDIR, PATH, ...more } }) {
  const variables = { USERPROFILE: HOME, TEMP: TMPDIR, TMP: TMPDIR, ...more };
  variables.PATH = PATH === process.env.PATH ? windowsSearchPath : PATH;
  const translated = Object.entries(variables).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, windowsPath(String(value))]],
  );
  const enter = windowsPath(join(checkout, "test/support/platforms/enter.cjs"));
  const words = [
    "wine",
    "C:\\node\\node.exe",
    "--require",
    enter,
    ...args.map((arg) => windowsPath(String(arg))),
  ];
  const streams = fs.mkdtempSync(inScratch("wine-home/streams-"));
  const [out, error] = ["stdout", "stderr"].map((name) => fs.openSync(join(streams, name), "a+"));
  const child = spawn(asUser[0], [...asUser.slice(1), ...words], {
    cwd,
    env: { ...wineEnv(), SKILLPM_TEST_ENV: JSON.stringify(Object.fromEntries(translated)) },
    stdio: ["ignore", out, error],
  });
  child.stdout = follow(out, child);
  child.stderr = follow(error, child);
  return child;
}

/** What a child writes to a file, as a stream that has had all of it before the child's "close". */
function follow(file, child) {
  const stream = new Readable({ read() {} });
  let position = 0;
  const readOn = () => {
    const bytes = Buffer.alloc(fs.fstatSync(file).size - position);
    position += fs.readSync(file, bytes, 0, bytes.length, position);
    if (bytes.length > 0) stream.push(bytes);
  };
  const timer = setInterval(readOn, 50);
  child.on("exit", () => {
    clearInterval(timer);
    readOn();
    fs.closeSync(file);
  });
  return stream;
}
