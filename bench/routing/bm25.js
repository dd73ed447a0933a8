// The baseline for the routing figures: Okapi BM25 with its usual constants, over each skill's name, description and
// body as one text. It has no stemming and no stop words.

const [k1, b] = [1.2, 0.75];
const wordsOf = (text) => text.toLowerCase().match(/[a-z0-9]+/g) ?? [];

/** Gives a function that ranks the skills for a request, best first. */
export function createBm25(skills) {
  const having = new Map();
  const documents = skills.map(({ name, description, body }) => {
    const words = wordsOf(`${name} ${description} ${body}`);
    const counts = new Map();
    for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
    for (const word of counts.keys()) having.set(word, (having.get(word) ?? 0) + 1);
    return { name, counts, length: words.length };
  });
  const average = documents.reduce((sum, { length }) => sum + length, 0) / documents.length;

  function pointsOf(word, { counts, length }) {
    const count = counts.get(word);
    if (!count) return 0;
    const rarity = Math.log(1 + (documents.length - having.get(word) + 0.5) / (having.get(word) + 0.5));
    return (rarity * count * (k1 + 1)) / (count + k1 * (1 - b + (b * length) / average));
  }
  return (request) => {
    const words = [...new Set(wordsOf(request))];
    return documents
      .map((one) => ({ name: one.name, score: words.reduce((sum, word) => sum + pointsOf(word, one), 0) }))
      .filter(({ score }) => score > 0)
      .toSorted((left, right) => right.score - left.score);
  };
}
