// Compares an agent's listing of other people's plugins, once as it loads them by itself and once after skillpm has
// installed them. They are only listed: none of their hooks or servers is started.
import fs from "node:fs";
import { basename, delimiter, join, resolve } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { sandbox } from "../sandbox.js";

const checkouts = (process.env.SKILLPM_TEST_PLUGINS ?? "").split(delimiter).filter(Boolean);

/** The entries of a checkout's marketplace that are in the checkout itself. */
function pluginsOf(checkout, marketplace) {
  if (!fs.existsSync(join(checkout, marketplace))) return [];
  return JSON.parse(fs.readFileSync(join(checkout, marketplace), "utf8")).plugins.flatMap((entry) => {
    const path = entry.source.source === "local" ? entry.source.path : entry.source;
    return typeof path === "string" ? [{ name: entry.name, entry, path: resolve(checkout, path) }] : [];
  });
}

/** `listOwn` and `listInstalled` each take a new sandbox and the plugin, and return a line for each thing listed. */
export function comparePublished({ id, marketplace, listOwn, listInstalled }) {
  // A mistyped path fails here, so that it cannot pass for a checkout without plugins.
  const found = checkouts
    .map((path) => [fs.realpathSync(path), pluginsOf(path, marketplace)])
    .filter(([, plugins]) => plugins.length > 0);
  if (found.length === 0)
    test("published plugins", ({ skip }) =>
      skip(`SKILLPM_TEST_PLUGINS names no checkout with ${marketplace}.`));

  for (const [checkout, plugins] of found) {
    describe(basename(checkout), () => {
      const count = { tried: 0, same: 0, empty: 0 };
      afterAll(() => {
        console.log(
          `${id}, ${basename(checkout)}: ${count.same} of ${count.tried} plugins list the same. Of those, ${count.empty} list nothing.`,
        );
      });

      test.each(plugins.map((plugin) => [plugin.name, plugin]))("%s", async (name, plugin) => {
        count.tried += 1;
        const own = await listOwn(sandbox(), plugin);
        const place = sandbox();
        await place.project.ok("install", checkout, "-e", name, "-a", id, "--allow", "all", "--files-only");
        const installed = await listInstalled(place, plugin);
        expect(installed.toSorted()).toEqual(own.toSorted());
        count.same += 1;
        if (own.length === 0) count.empty += 1;
      });
    });
  }
}
