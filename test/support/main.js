// Runs the built command's `main` in this process. The build loads sooner than the source does through vitest,
// and it is the code that ships.
import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { Readable, Writable } from "node:stream";
import { fileURLToPath } from "node:url";

const folder = fileURLToPath(new URL("../../dist/command/", import.meta.url));
const { main } = createRequire(folder)(folder + readdirSync(folder).find((name) => name.startsWith("main-")));

/** Returns the exit code and the output, in the form that the sandbox returns for a real process. */
export async function runMain(args, { env, cwd, input = "" }) {
  const output = { stdout: "", stderr: "" };
  const collect = (name) =>
    new Writable({
      write(chunk, _encoding, done) {
        output[name] += chunk;
        done();
      },
    });
  const stdin = Readable.from([Buffer.from(input)]);
  const code = await main(args, { env, cwd, stdin, stdout: collect("stdout"), stderr: collect("stderr") });
  return { code, signal: null, ...output, text: output.stdout + output.stderr };
}
