// The library, and the libraries that the command uses, read this process's environment when they run in a test.
// They must not find the developer's own settings, proxy or home folder there.
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

const personal = /^(SKILLPM_(?!TEST_)|XDG_|npm_config_|CLAUDE_CONFIG_DIR$)|_(HOME|PROXY)$/i;
for (const name of Object.keys(process.env)) if (personal.test(name)) delete process.env[name];

const home = fs.mkdtempSync(join(tmpdir(), "skillpm-test-home-"));
Object.assign(process.env, { HOME: home, USERPROFILE: home });
afterAll(() => fs.rmSync(home, { recursive: true, force: true }));
