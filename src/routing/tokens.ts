import { stemmer } from "stemmer";
import { stopWords } from "./stop-words.js";

export interface Word {
  /** The word in lower case and without accents. */
  text: string;
  token: string;
  /** The words inside a name such as `DataSource`. */
  parts: readonly Word[];
}

/** A longer word is probably a hash, and is not stemmed. */
const longestWord = 40;
/** A run of anything but ASCII's spaces and punctuation. Only one with other characters needs splitting again. */
const run = /[A-Za-z0-9\u0080-\uffff]+[+#]{0,2}/g;

/** Gives a function that splits text into words. It remembers each word, since most come up many times. */
export function createTokenizer(): (text: string) => Word[] {
  const known = new Map<string, Word[]>();
  return (text) => {
    const words: Word[] = [];
    for (const written of text.match(run) ?? []) {
      let found = known.get(written);
      if (!found) {
        found = isAscii(written) ? read(written) : splitAnyScript(written).flatMap(read);
        known.set(written, found);
      }
      for (const word of found) words.push(word);
    }
    return words;
  };
}

/** Patterns with Unicode classes take milliseconds to compile, so ASCII text is split without them. */
function isAscii(text: string): boolean {
  return !/[^\t-~]/.test(text);
}

function splitAnyScript(text: string): string[] {
  const bare = text
    .normalize("NFKD")
    // Drop accents, and the vowel marks that Hebrew and Arabic mostly omit. In other scripts a mark is part
    // of the spelling.
    .replace(/[\u0300-\u036f]|[\u0591-\u05bd]|[\u064b-\u065f]/g, "")
    .normalize("NFC")
    .replace(
      /\p{sc=Han}+|\p{sc=Hiragana}+|[\p{sc=Katakana}ー]+|\p{sc=Hangul}+|[\u0e00-\u109f\u1780-\u17ff]+/gu,
      " $& ",
    );
  return bare.match(/[\p{L}\p{N}\p{M}]+[+#]{0,2}/gu) ?? [];
}

function read(written: string): Word[] {
  const text = written.toUpperCase().toLowerCase();
  if (stopWords.has(text)) return [];
  if (!isAscii(text)) return otherTokens(text).map((token) => ({ text: token, token, parts: [] }));
  // C++ and C# are words of their own; in "2+" or "web+api" the sign is punctuation.
  if (/[+#]$/.test(text) && !/^[a-z](\+\+|#)$/.test(text)) return read(written.replace(/[+#]+$/, ""));
  if (text.length < 2) return [];
  if (text.length > longestWord) return [{ text, token: text, parts: [] }];
  const pieces = written.split(/(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})/);
  // Correct three gaps in the stemmer, so that "PRs" matches "PR", "deploy" matches "deployment", and
  // "verify" matches "verification".
  const stem = stemmer(/^[A-Z]{2,}s$/.test(written) ? text.slice(0, -1) : text);
  const token = stem.replace(/(?<=..)y$/, "i").replace(/(?<=..if)i$/, "");
  return [{ text, token, parts: pieces.length > 1 ? pieces.flatMap(read) : [] }];
}

let segmenter: Intl.Segmenter | undefined;

/** Rough tokens for scripts that the English stemmer cannot handle. The rules need no dictionary. */
function otherTokens(word: string): string[] {
  const letters = Array.from(word);
  // Chinese has no spaces, and most of its words have two characters.
  if (/^\p{sc=Han}{2}/u.test(word)) return letters.slice(1).map((letter, index) => letters[index] + letter);
  // Short runs of hiragana are endings and particles.
  if (/^\p{sc=Hiragana}/u.test(word)) return letters.length > 3 ? [word] : [];
  // Korean attaches its particles to the end.
  if (/^\p{sc=Hangul}{2}/u.test(word)) return [word.slice(0, 2)];
  if (/^[\p{sc=Cyrillic}\p{sc=Greek}]/u.test(word))
    return letters.length > 2 ? [word.slice(0, 5).replace(/(?<=.{3})[аеиоуыэюяьіαεηιουως]+$/, "")] : [];
  if (/^\p{sc=Arabic}/u.test(word)) return letters.length > 2 ? [word.replace(/^[وب]?ال(?=.{2})/, "")] : [];
  // Thai, Lao, Tibetan, Burmese and Khmer have no spaces either.
  if (/^[\u0e00-\u109f\u1780-\u17ff]/.test(word)) {
    const words = (segmenter ??= new Intl.Segmenter("en", { granularity: "word" }));
    // The segmenter's time grows with the square of the text's length, so it gets short pieces.
    return (word.match(/.{1,500}/g) ?? []).flatMap((run) =>
      Array.from(words.segment(run), ({ segment }) => segment),
    );
  }
  return letters.length > 1 || /\p{sc=Han}/u.test(word) ? [word] : [];
}
