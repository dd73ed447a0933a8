import { parse, TomlError } from "smol-toml";
import { invalidFile } from "./json.js";

export function parseToml(text: string, file: string): Record<string, unknown> {
  try {
    return parse(text.replace(/^\ufeff/, ""), { integersAsBigInt: "asNeeded" });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // Only the first line is kept, since the rest of the message quotes the file, which may hold secrets.
    const cause = error.message.split("\n", 1)[0]?.replace("Invalid TOML document: ", "");
    throw invalidFile(file, `:${error.line}: is not valid TOML (${cause})`);
  }
}
