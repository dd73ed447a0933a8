// Starts an agent in a folder of the sandbox. It gets the sandbox's few variables, and nothing of this process's.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { scriptedModel } from "./model.js";
import { assertOffline } from "./network.js";
import { commandOf } from "./programs.js";

function start(id, { env, project, cwd = "" }, args, more) {
  assertOffline();
  const [program, ...first] = commandOf(id);
  // It leads a process group, so that the servers and hooks that it starts end with it.
  const child = spawn(program, [...first, ...args], {
    cwd: project.at(cwd),
    env: { ...env, ...more },
    detached: true,
  });
  let text = "";
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding("utf8").on("data", (part) => (text += part));
  child.on("error", (error) => (text += error.message));
  child.stdin.on("error", () => {});
  let isStopped = false;
  const stop = () => {
    if (isStopped || child.pid === undefined) return;
    isStopped = true;
    try {
      process.kill(-Number(child.pid), "SIGKILL");
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  };
  onTestFinished(stop);
  child.on("exit", stop);
  return {
    child,
    stop,
    done: new Promise((resolve) => child.on("close", (code) => resolve({ code, text }))),
  };
}

/** Runs an agent to its end, and returns all that it printed. */
export async function run(id, place, args, env) {
  const { child, done } = start(id, place, args, env);
  child.stdin.end();
  const { code, text } = await done;
  if (code !== 0) throw new Error(`${id} ${args.join(" ")} ended with ${code}:\n${text}`);
  return text;
}

/** Talks to an agent in lines of JSON. `use` gets `send(message, isReply)`, which waits if it has a test. */
export async function talk(id, place, args, env, use) {
  const { child, stop, done } = start(id, place, args, env);
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  async function send(message, isReply) {
    child.stdin.write(`${JSON.stringify(message)}\n`);
    if (!isReply) return undefined;
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      const reply = line.value.startsWith("{") && JSON.parse(line.value);
      if (reply && isReply(reply)) return reply;
    }
    throw new Error(`${id} ended without a reply:\n${(await done).text}`);
  }
  try {
    return await use(send);
  } finally {
    stop();
    await done;
  }
}

const marker = "judge-this-conversation";

/**
 * Has one conversation. `launch(origin, prompt)` runs the agent against the model. Returns the last request, which
 * holds all the earlier ones; as `opening` the text of the first; and as `asides` any others, such as a subagent's.
 */
export async function converse({ prompt = "Go on.", steps = [] }, launch) {
  const { origin, requests, faults } = await scriptedModel(marker, steps);
  const printed = await launch(origin, `${prompt} ${marker}`);
  if (faults.length > 0) throw faults[0];
  const last = requests.findLast(({ isMain }) => isMain);
  if (last?.results.length !== steps.length)
    throw new Error(`The agent did not finish the script:\n${printed}`);
  const asides = requests.filter(({ isMain }) => !isMain);
  return { ...last, opening: requests.find(({ isMain }) => isMain).text, asides };
}
