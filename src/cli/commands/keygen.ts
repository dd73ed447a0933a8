import { defineCommand } from "../define.js";
import { type Flags, run } from "../run.js";
import { plain } from "../text.js";

export const keygen = () =>
  defineCommand("keygen", "make a key pair for `sign`", [
    ["keygen", "your own, in your config folder"],
    ["keygen --out ../release.pem", "another, with ../release.pub"],
  ])
    .option("--out <file>", "the private key's file; the public key goes beside it, as .pub")
    .action((flags: Flags) =>
      run(
        flags,
        async (call) => (await import("../../operations/keygen.js")).keygen(call),
        ({ privateKeyFile, publicKeyFile, fingerprint }) => [
          plain(`Private key: ${privateKeyFile} (keep it secret, and back it up)`),
          plain(`Public key:  ${publicKeyFile} (give it to those who install your packages)`),
          `Fingerprint: ${fingerprint}`,
        ],
      ),
    );
