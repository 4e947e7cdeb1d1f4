// Prompts mostly begin alike, and a causal model gives those tokens the same keys and values in each of them.

type Sequence = readonly number[];

/** Tokens that follow the first `shared` of a shared start. */
export interface Continuation {
  shared: number;
  ids: Sequence;
}

/** Every sequence pays a little for each shared token, so one that fewer of them have is not worth sharing. */
const LEAST_SHARE = 1 / 8;

/** Follows the commonest next token, so a sequence that begins otherwise only leaves it early. */
export function sharedStart(sequences: readonly Sequence[]): number[] {
  const least = Math.max(2, LEAST_SHARE * sequences.length);
  const start: number[] = [];
  for (let alike = sequences; ;) {
    const counts = new Map<number, number>();
    for (const { [start.length]: id } of alike)
      if (id !== undefined) counts.set(id, (counts.get(id) ?? 0) + 1);
    const [id, count] = [...counts].reduce((best, next) => (next[1] > best[1] ? next : best), [0, 0]);
    if (count < least) return start;
    alike = alike.filter((sequence) => sequence[start.length] === id);
    start.push(id);
  }
}

export function continuationOf(start: Sequence, sequence: Sequence): Continuation {
  let shared = 0;
  while (shared < start.length && start[shared] === sequence[shared]) shared++;
  return { shared, ids: sequence.slice(shared) };
}
