// A hook that blocks a call. If guarded.txt names a tool it blocks only that one, like a guard with a broad matcher.
import fs from "node:fs";
import { json } from "node:stream/consumers";

const { tool_name: called } = await json(process.stdin);
const list = new URL("guarded.txt", import.meta.url);
if (!fs.existsSync(list) || fs.readFileSync(list, "utf8") === called) {
  console.error("The guard said no.");
  process.exitCode = 2;
}
