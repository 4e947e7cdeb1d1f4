import { grownCapacity } from '../../engine/cached-view.ts';
import type { Room } from '../../engine/room.ts';
import { OutOfMemoryError } from '../../platform/errors.ts';
import type { Generated, SearchSettings } from './search.ts';

export interface Batching {
  /** Of each source, as the cache holds it. */
  lengths: readonly number[];
  /** The most tokens of each source's output. */
  caps: readonly number[];
  beams: number;
  /** How many tokens the cache of one batch should hold. */
  cacheTokens: number;
  room: Room;
  onProgress?: ((done: number) => void) | undefined;
}

type Search = (sources: number[], own: Pick<SearchSettings, 'caps' | 'leavesStragglers'>) => Generated[];

/** How many sources of this length fit the cache, with outputs of at least `outputLength`. */
function batchSize(
  sourceLength: number,
  outputLength: number,
  { cacheTokens, beams, room }: Batching,
): number {
  const length = room.size('source length', sourceLength);
  const fitting = cacheTokens / (length + beams * Math.max(outputLength, length + 8, grownCapacity(0, room)));
  return Math.max(1, Math.floor(room.pads ? 2 ** Math.floor(Math.log2(fitting)) : fitting));
}

/** A step costs much the same however few rows are left, so outputs that loop are written again, together, at the end. */
export function searchInBatches(search: Search, batching: Batching): Generated[] {
  const { lengths, caps, onProgress } = batching;
  // Longest first: similar lengths share a batch, and a lack of memory shows at once.
  const untried = [...lengths.keys()].sort((a, b) => lengths[b]! - lengths[a]!);
  const stragglers: number[] = [];
  const outputs: Generated[] = [];
  let { cacheTokens } = batching;
  while (untried.length + stragglers.length > 0) {
    const isFirstTry = untried.length > 0;
    const waiting = isFirstTry ? untried : stragglers;
    const first = waiting[0]!;
    const rows = batchSize(lengths[first]!, isFirstTry ? 0 : caps[first]!, { ...batching, cacheTokens });
    const batch = waiting.slice(0, rows);
    const leavesStragglers = isFirstTry && untried.length + stragglers.length > batch.length;
    let found: Generated[];
    try {
      found = search(batch, { caps: batch.map((source) => caps[source]!), leavesStragglers });
    } catch (error) {
      if (!(error instanceof OutOfMemoryError) || rows === 1) throw error;
      cacheTokens /= 2;
      continue;
    }
    for (const [row, source] of waiting.splice(0, rows).entries()) {
      const { ids, stopReason } = (outputs[source] = found[row]!);
      if (leavesStragglers && stopReason === 'length' && ids.length < caps[source]!) stragglers.push(source);
    }
    onProgress?.(lengths.length - untried.length - stragglers.length);
  }
  return outputs;
}
