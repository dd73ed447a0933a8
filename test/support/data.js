// Real skills and a real `.codex` folder, which belong to others and are not part of the repository.
import fs from "node:fs";
import { resolve } from "node:path";
import { beforeEach } from "vitest";
import { checkout } from "./sandbox.js";

/**
 * Returns the path of one part of the data, and skips the calling file's tests if there is no data. A folder that
 * was named but is missing fails them instead, so that a mistyped name cannot pass for a success.
 */
export function dataFolder(part) {
  const named = process.env.SKILLPM_TEST_DATA;
  const folder = resolve(checkout, named || "../shared/data");
  beforeEach(({ skip }) => {
    if (fs.existsSync(folder)) return;
    if (named) throw new Error(`SKILLPM_TEST_DATA names ${folder}, which does not exist.`);
    skip(`There is no data in ${folder}. Set SKILLPM_TEST_DATA to the folder that has it.`);
  });
  return resolve(folder, part);
}
