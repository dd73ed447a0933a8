import type { Signer } from "./public-types.js";

export function describeSigner(signer: Signer): string {
  switch (signer.type) {
    case "key":
      return `the key ${signer.key}`;
    case "certificate":
      return `${signer.subject}, under the root ${signer.root}`;
    case "identity":
      return `${signer.identity}, by ${signer.issuer}`;
  }
}
