// Runs the built command's `main` in this process. The build loads sooner than the source does through vitest,
// and it is the code that ships.
import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { PassThrough, Readable, Writable } from "node:stream";
import { fileURLToPath } from "node:url";

const folder = fileURLToPath(new URL("../../dist/command/", import.meta.url));
const { main } = createRequire(folder)(
  folder + readdirSync(folder).find((name) => /^main-.*\.cjs$/.test(name)),
);

const writable = (onText) =>
  new Writable({
    write(chunk, _encoding, done) {
      onText(String(chunk));
      done();
    },
  });

/** Returns the exit code and the output, in the form that the sandbox returns for a real process. */
export async function runMain(args, { env, cwd, input = "" }) {
  const output = { stdout: "", stderr: "" };
  const collect = (name) => writable((text) => (output[name] += text));
  const stdin = Readable.from([Buffer.from(input)]);
  const code = await main(args, { env, cwd, stdin, stdout: collect("stdout"), stderr: collect("stderr") });
  return { code, signal: null, ...output, text: output.stdout + output.stderr };
}

/** Starts the command on streams that say they are a terminal. Both outputs go to one screen, in order. */
export function startOnTerminal(args, { env, cwd }) {
  let shown = "";
  const stdin = Object.assign(new PassThrough(), { isTTY: true, setRawMode: () => stdin });
  const stdout = Object.assign(
    writable((text) => (shown += text)),
    { isTTY: true, columns: 120, rows: 40 },
  );
  return {
    screen: () => shown,
    type: (keys) => stdin.write(keys),
    endInput: () => stdin.end(),
    done: main(args, { env, cwd, stdin, stdout, stderr: stdout }),
  };
}
