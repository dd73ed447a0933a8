// Preloaded into node.exe. Wine sets PATH, USERPROFILE and TEMP from its registry, over any that it was given.
Object.assign(process.env, JSON.parse(process.env.SKILLPM_TEST_ENV));
delete process.env.SKILLPM_TEST_ENV;
// Wine 8 refuses the keep-alive option on a socket that is not yet connected, which fails even Node's own fetch.
require("node:net").Socket.prototype.setKeepAlive = function () {
  return this;
};
require("./renames.cjs");
