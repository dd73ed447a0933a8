// Preloaded into node.exe. Wine sets PATH, USERPROFILE and TEMP from its registry, over any that it was given.
Object.assign(process.env, JSON.parse(process.env.SKILLPM_TEST_ENV));
delete process.env.SKILLPM_TEST_ENV;
require("./renames.cjs");
