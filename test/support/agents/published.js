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

/** Rows for `describe.each`. Each is a checkout's name, its path and its plugins. */
function checkoutsWith(marketplace) {
  // A mistyped path fails here, so that it cannot pass for a checkout without plugins.
  const paths = checkouts.map((path) => fs.realpathSync(path));
  return paths
    .map((path) => [basename(path), path, pluginsOf(path, marketplace)])
    .filter(([, , plugins]) => plugins.length > 0);
}

/** `listOwn` and `listInstalled` each take a new sandbox and the plugin, and return a line for each thing listed. */
export function comparePublished({ id, flags = [], marketplace, listOwn, listInstalled }) {
  const rows = checkoutsWith(marketplace);

  test("there are published plugins to compare", ({ skip }) => {
    skip(checkouts.length === 0, "Set SKILLPM_TEST_PLUGINS to checkouts of other people's plugins.");
    expect(rows.length, `checkouts with ${marketplace}`).toBeGreaterThan(0);
  });

  describe.each(rows)(`published in %s ${flags.join(" ")}`, (title, checkout, plugins) => {
    const count = { tried: 0, same: 0, empty: 0 };
    afterAll(() => {
      console.log(
        `${[id, ...flags].join(" ")}, ${title}: ${count.same} of ${count.tried} list the same, and ${count.empty} of those list nothing.`,
      );
    });

    test.each(plugins.map((plugin) => [plugin.name, plugin]))("%s", async (name, plugin) => {
      count.tried += 1;
      const own = await listOwn(sandbox(), plugin);
      const place = sandbox();
      await place.project.ok(
        "install",
        checkout,
        "-e",
        name,
        "-a",
        id,
        "--allow",
        "all",
        "--files-only",
        ...flags,
      );
      const installed = await listInstalled(place, plugin);
      const lacking = (all, some) => all.filter((line) => !some.includes(line));
      const difference = { missing: lacking(own, installed), extra: lacking(installed, own) };
      expect({ ...difference, lines: installed.length }).toEqual({
        missing: [],
        extra: [],
        lines: own.length,
      });
      count.same += 1;
      if (own.length === 0) count.empty += 1;
    });
  });
}
