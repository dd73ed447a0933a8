#!/usr/bin/env node
// The installed command. It is committed, so that it exists even where an install from git could not build dist/.
if (process.env.SKILLPM_DEBUG) process.setSourceMapsEnabled(true);

try {
  require("../dist/skillpm.cjs");
} catch (error) {
  if (error.code !== "MODULE_NOT_FOUND") throw error;
  require("./not-built.cjs");
}
