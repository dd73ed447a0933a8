import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { compileCacheFolder } from "../../src/cli/compile-cache.js";
import { withInvocation } from "../../src/platform/invocation.js";

function scratchHome() {
  const home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "skillpm-test-")));
  onTestFinished(() => fs.rmSync(home, { recursive: true }));
  return {
    home,
    folder: join(home, ".cache/skillpm/compiled"),
    choose: () => withInvocation({ env: { HOME: home } }, compileCacheFolder),
  };
}

test("compiled code goes to a private folder in the user's cache", () => {
  const { folder, choose } = scratchHome();
  expect([choose(), choose()]).toEqual([folder, folder]);
  expect(fs.statSync(folder).mode & 0o777).toBe(0o700);
});

test.each([
  [".cache/skillpm/compiled", 0o777, false],
  [".cache/skillpm/compiled", 0o755, false],
  [".cache/skillpm", 0o777, false],
  [".cache", 0o777, false],
  [".cache", 0o1777, true],
  [".cache", 0o755, true],
])("with %s in mode %d, the cache is used: %s", (path, mode, isUsed) => {
  const { home, folder, choose } = scratchHome();
  choose();
  fs.chmodSync(join(home, path), mode);
  expect(choose()).toBe(isUsed ? folder : undefined);
});

test("a link does not hide that the real folder can be replaced", () => {
  const { home, choose } = scratchHome();
  fs.mkdirSync(join(home, "shared/cache"), { recursive: true, mode: 0o700 });
  fs.chmodSync(join(home, "shared"), 0o777);
  fs.symlinkSync("shared/cache", join(home, ".cache"));
  expect(choose()).toBeUndefined();
});

test("nothing is made or used in another user's home", () => {
  const [unused, used] = [scratchHome(), scratchHome()];
  used.choose();
  const another = process.geteuid() + 1;
  const user = vi.spyOn(process, "geteuid").mockReturnValue(another);
  onTestFinished(() => user.mockRestore());
  expect([unused.choose(), used.choose()]).toEqual([undefined, undefined]);
  expect(fs.readdirSync(unused.home)).toEqual([]);
});

test("a folder that cannot be made is no error", () => {
  const { home, choose } = scratchHome();
  fs.writeFileSync(join(home, ".cache"), "");
  expect(choose()).toBeUndefined();
});
