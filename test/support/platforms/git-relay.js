// No git for Windows runs here, so the stand-in git.exe has Linux's git work on the same files. That tests what
// skillpm asks of git on Windows, and nothing of Git for Windows.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { buffer } from "node:stream/consumers";

/** Returns the port, which only this run's network namespace can reach. */
export async function startGitRelay(drive) {
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    const chunks = [];
    socket.on("data", (chunk) => chunks.push(chunk));
    // A test may kill the stand-in at any moment.
    socket.on("error", () => {});
    socket.on("end", () => {
      runGit(Buffer.concat(chunks), drive).then(
        (answer) => socket.end(JSON.stringify(answer)),
        () => socket.destroy(),
      );
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

async function runGit(request, drive) {
  const { args, cwd, env, input } = JSON.parse(request);
  const linux = (text) =>
    text
      .replace("\\\\.\\nul", "/dev/null")
      .replace(
        /(^|=|file:\/\/)\/?C:([\\/].*)/i,
        (_all, before, path) => before + drive + path.replaceAll("\\", "/"),
      );
  const forGit = Object.entries(env).filter(([name]) => /^(GIT_|LC_ALL$)|_PROXY$/i.test(name));
  const child = spawn("git", args.map(linux), {
    cwd: linux(cwd),
    env: {
      PATH: process.env.PATH,
      HOME: linux(env.USERPROFILE),
      ...Object.fromEntries(forGit.map(([name, value]) => [name, linux(value)])),
    },
  });
  child.stdin.on("error", () => {}).end(Buffer.from(input, "base64"));
  const [stdout, stderr, [code]] = await Promise.all([
    buffer(child.stdout),
    buffer(child.stderr),
    once(child, "close"),
  ]);
  const said = args.includes("rev-parse") ? Buffer.from(String(stdout).replaceAll(drive, "C:")) : stdout;
  return { code: code ?? 1, stdout: said.toString("base64"), stderr: stderr.toString("base64") };
}
