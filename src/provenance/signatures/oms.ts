// OpenSSF Model Signing: a signed list of a package's files and their hashes. Modes are not covered.
import { checkForeign } from "../../manifest/documents.js";
import { decodeText, invalidFile, parseJson } from "../../manifest/json.js";
import { inMebibytes, limits } from "../../manifest/limits.js";
import { signatureFileName } from "../../manifest/names.js";
import { byBytes } from "../../platform/collections.js";
import { sha256 } from "../../platform/hash.js";
import { type Envelope, readEnvelope } from "./envelope.js";

const statementType = "https://in-toto.io/Statement/v1";
const predicateType = "https://model_signing/signature/v1.0";

export interface SignedFile {
  path: string;
  hash: string;
}

export interface OmsSignature extends Envelope {
  files: SignedFile[];
}

/**
 * Whether a file may be missing from a signature. The format leaves out git's own files and `.github/`. A
 * skill or plugin under `.github/` must still be signed, since agents load it, and so must anything else that
 * a signature's `ignore_paths` lists.
 */
export function needsNoSignature(path: string): boolean {
  if ([signatureFileName, ".gitignore", ".gitattributes"].includes(path)) return true;
  return path.startsWith(".github/") && !/^\.github\/plugin\/|\/skill\.md$/i.test(path);
}

/** What is signed for a package of these files. */
export function omsStatement(name: string, files: readonly SignedFile[]): object {
  const signed = files
    .filter(({ path }) => !needsNoSignature(path))
    .toSorted((left, right) => byBytes(left.path, right.path));
  const hasGithubFiles = signed.some(({ path }) => path.startsWith(".github/"));
  return {
    _type: statementType,
    subject: [{ name, digest: { sha256: subjectDigest(signed) } }],
    predicateType,
    predicate: {
      serialization: {
        method: "files",
        hash_type: "sha256",
        allow_symlinks: false,
        ignore_paths: [".git", ".gitattributes", ...(hasGithubFiles ? [] : [".github"]), ".gitignore"],
      },
      resources: signed.map(({ path, hash }) => ({ name: path, algorithm: "sha256", digest: hash })),
    },
  };
}

/** Parses a signature file without verifying its signer. It throws `invalid-file` if the form is wrong. */
export function readOms(bytes: Buffer, file = signatureFileName): OmsSignature {
  if (bytes.length > limits.signatureBytes)
    throw invalidFile(file, ` is over the limit of ${inMebibytes(limits.signatureBytes)}`);
  const envelope = readEnvelope(parseJson(decodeText(bytes, file), file), file);
  const { statement } = envelope;
  if (statement._type !== statementType || statement.predicateType !== predicateType)
    throw invalidFile(file, ` is not a signature of the type ${predicateType}`);
  const { resources } = checkForeign("omsPredicate", statement.predicate, `the predicate in ${file}`);
  // The digest is over the files in the listed order, since some real signatures do not sort them as the
  // format asks.
  const files = resources.map(({ name, digest }) => ({ path: name, hash: digest }));
  if (statement.subject.length !== 1 || statement.subject[0]?.digest.sha256 !== subjectDigest(files))
    throw invalidFile(file, " has a subject that is not the digest of its files");
  return { ...envelope, files };
}

/** Each way in which a package's files differ from the signed ones, in words. */
export function omsDifferences({ files: signed }: OmsSignature, files: readonly SignedFile[]): string[] {
  const hashes = new Map(files.map(({ path, hash }) => [path, hash]));
  const covered = new Set(signed.map(({ path }) => path));
  return [
    ...signed
      .filter(({ path, hash }) => hashes.get(path) !== hash)
      .map(({ path }) => `${path} ${hashes.has(path) ? "has changed" : "is missing"}`),
    ...files
      .filter(({ path }) => !covered.has(path) && !needsNoSignature(path))
      .map(({ path }) => `${path} is not signed`),
  ];
}

function subjectDigest(files: readonly SignedFile[]): string {
  return sha256(Buffer.from(files.map(({ hash }) => hash).join(""), "hex"));
}
