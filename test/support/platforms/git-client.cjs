// The body of the stand-in git.exe: git-relay.js runs Linux's git in its place.
const fs = require("node:fs");
const net = require("node:net");

module.exports = (port) => {
  const chunks = [];
  const request = { args: process.argv.slice(2), cwd: process.cwd(), env: process.env, input: readInput() };
  const socket = net.connect(port, "127.0.0.1").end(JSON.stringify(request));
  socket.on("data", (chunk) => chunks.push(chunk));
  socket.on("end", () => {
    const { code, stdout, stderr } = JSON.parse(Buffer.concat(chunks));
    process.exitCode = code;
    process.stdout.write(Buffer.from(stdout, "base64"));
    process.stderr.write(Buffer.from(stderr, "base64"));
  });
};

function readInput() {
  try {
    return fs.readFileSync(0, "base64");
  } catch {
    // Under Wine, reading the null device fails instead of giving nothing.
    return "";
  }
}
