// A stretch of a file, cut into parts and the text between them. The parts are linked to each other, so
// adding or removing one takes the same time however long the file is.

export interface Part<T> {
  /** The text between the part before this one, or the start, and this one. */
  gap: string;
  previous?: T | undefined;
  next?: T | undefined;
}

export interface Sequence<T extends Part<T>> {
  first?: T | undefined;
  last?: T | undefined;
  /** The text after the last part. If there are no parts, it is all the text. */
  tail: string;
}

export function partsOf<T extends Part<T>>({ first }: Sequence<T>): T[] {
  const parts: T[] = [];
  for (let part = first; part; part = part.next) parts.push(part);
  return parts;
}

export function appendPart<T extends Part<T>>(sequence: Sequence<T>, part: T): void {
  part.previous = sequence.last;
  if (sequence.last) sequence.last.next = part;
  else sequence.first = part;
  sequence.last = part;
}

export function gapAfter<T extends Part<T>>(sequence: Sequence<T>, part: T): string {
  return part.next?.gap ?? sequence.tail;
}

/** Takes a part out, and puts `gap` in place of the gaps on both its sides. */
export function removePart<T extends Part<T>>(
  sequence: Sequence<T>,
  { previous, next }: T,
  gap: string,
): void {
  if (previous) previous.next = next;
  else sequence.first = next;
  if (next) Object.assign(next, { previous, gap });
  else Object.assign(sequence, { last: previous, tail: gap });
}
