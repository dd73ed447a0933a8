import { defineCommand } from "../define.js";
import { type Flags, run } from "../run.js";
import { counted, oneLine } from "../text.js";

export const sign = () =>
  defineCommand("sign", "sign a package's files, in skill.oms.sig", [
    ["sign", "the package here, with the key from `keygen`"],
    ["sign skills/notes --key ../release.pem", "another, with another key"],
  ])
    .argument("[path]", "the package's folder")
    .option(
      "--key <file>",
      "the private key (default: the one in SKILLPM_SIGNING_KEY, else the one from `keygen`)",
    )
    .action((path: string | undefined, flags: Flags) =>
      run(
        flags,
        async (call) => (await import("../../operations/sign.js")).sign({ ...call, path }),
        ({ name, path: file, changed, fingerprint, files }) => [
          oneLine(
            `${changed ? "Signed" : "This key has already signed"} ${counted(files.length, "file")} of ${name}, in ${file}`,
          ),
          `Key: ${fingerprint}`,
        ],
      ),
    );
