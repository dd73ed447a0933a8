import { gitBackend } from "./git-backend.js";
import { listen } from "./web.js";

/** Serves the sandbox's repositories on loopback. */
export async function serveGit(box, options = {}) {
  const server = gitBackend(box.root, box.env, options);
  return {
    seen: server.seen,
    origin: `${options.tls ? "https" : "http"}://127.0.0.1:${await listen(server)}`,
  };
}
