// Starts `route` without building the whole program, which takes as long as the routing itself. It runs before
// every prompt.

import * as operations from "../../operations/route.js";
import { withInvocation } from "../../platform/invocation.js";
import { supervise } from "../process.js";
import { terminal, withTerminal } from "../terminal.js";
import type { PlainCall } from "./plain-call.js";
import { runRoute } from "./run.js";

export function runPlainCall({ args, words, flags }: PlainCall): Promise<void> {
  return supervise(
    (streams) =>
      withInvocation({ env: process.env, args }, () =>
        withTerminal(streams, async () => {
          await runRoute(words, flags, operations);
          return terminal().exitCode;
        }),
      ),
    {
      json: flags.json === true,
      onlyReports: () => true,
      isQuick: true,
      isSilent: flags.suggest,
      readsInput: flags.hook || flags.suggest,
    },
  );
}
