// A training's batches are all known before its first step, so the few shapes that they are padded to can be chosen.
import { coarse, type Room, roundUp } from './room.ts';

/** By name. */
type Sizes = ReadonlyMap<string, number>;

/** The shapes of one program. */
export interface Bucket<Batch> {
  sizes: Sizes;
  /** One of the batches that it holds. */
  example: Batch;
}

/** Arranges a batch, and asks `room` for each of its sizes. */
export type LayOut<Batch, Layout = unknown> = (batch: Batch, room: Room) => Layout;

/** A further bucket must save the work of this many steps. It costs more to compile, but a sweep's runs share it. */
const STEPS_TO_SAVE = 300;
/** Coarse enough for other seeds and fractions to end at the same sizes. */
const SIZES_AN_OCTAVE = 4;
/** The shares of the batches at which a smaller bucket is tried. */
const CUTS = [0.5, 0.75, 0.9, 0.97, 0.995];

/** Tokens outnumber the other sizes by far, and a step's work follows them. */
const workOf = (sizes: Sizes): number => [...sizes.values()].reduce((sum, size) => sum + size, 0);

/** What a batch needs, where it is given the room of `bucket` and more if that is too little. */
function layOutIn<Batch, Layout>(
  bucket: Sizes,
  batch: Batch,
  layOut: LayOut<Batch, Layout>,
): { layout: Layout; needs: Sizes; fits: boolean } {
  const needs = new Map<string, number>();
  let fits = true;
  const size = (name: string, needed: number): number => {
    needs.set(name, Math.max(needed, needs.get(name) ?? 0));
    if (needed <= (bucket.get(name) ?? -1)) return bucket.get(name)!;
    fits = false;
    return coarse(needed);
  };
  const layout = layOut(batch, { pads: true, size });
  return { layout, needs, fits };
}

function holding(needs: readonly Sizes[]): Sizes {
  const bucket = new Map<string, number>();
  for (const need of needs) {
    for (const [name, size] of need)
      bucket.set(name, Math.max(roundUp(size, SIZES_AN_OCTAVE), bucket.get(name) ?? 0));
  }
  return bucket;
}

/** The ends of the groups that `needs`, smallest first, are best cut into. */
function groupEnds(needs: readonly Sizes[]): number[] {
  const work = workOf(holding(needs));
  const [best] = CUTS.map((share) => Math.floor(share * needs.length))
    .map((count) => ({ count, saved: count * (1 - workOf(holding(needs.slice(0, count))) / work) }))
    .sort((a, b) => b.saved - a.saved);
  return [...(best!.saved >= STEPS_TO_SAVE ? groupEnds(needs.slice(0, best!.count)) : []), needs.length];
}

/** The smallest that holds `batches`, which need `needs`, and is no smaller than `least`. */
function bucketFor<Batch>(
  batches: readonly Batch[],
  needs: readonly Sizes[],
  layOut: LayOut<Batch>,
  least: Sizes = new Map(),
): Bucket<Batch> {
  const first = holding([least, ...needs]);
  // Once more, because how many rows a batch fills depends on the length that they have now been given.
  const sizes = holding([least, ...batches.map((batch) => layOutIn(first, batch, layOut).needs)]);
  return { sizes, example: batches[0]! };
}

function needsOf<Batch>(batch: Batch, layOut: LayOut<Batch>): Sizes {
  const needs = new Map<string, number>();
  layOut(batch, { pads: true, size: (name, needed) => needs.set(name, needed).get(name)! });
  return needs;
}

/** Smallest first. The last one holds every batch. */
export function chooseBuckets<Batch>(batches: readonly Batch[], layOut: LayOut<Batch>): Bucket<Batch>[] {
  if (batches.length === 0) return [];
  const sorted = batches
    .map((batch) => {
      const needs = needsOf(batch, layOut);
      return { batch, needs, work: workOf(needs) };
    })
    .sort((a, b) => a.work - b.work);
  return groupEnds(sorted.map(({ needs }) => needs)).map((end) => {
    const group = sorted.slice(0, end);
    return bucketFor(
      group.map(({ batch }) => batch),
      group.map(({ needs }) => needs),
      layOut,
    );
  });
}

/** The first that holds a batch. */
export function bucketOf<Batch>(
  buckets: readonly Bucket<Batch>[],
  batch: Batch,
  layOut: LayOut<Batch>,
): Bucket<Batch> | undefined {
  return buckets.find(({ sizes }) => layOutIn(sizes, batch, layOut).fits);
}

/** Adds a largest one if some of `batches` fit none, so a batch that had a bucket keeps it. */
export function extendBuckets<Batch>(
  buckets: readonly Bucket<Batch>[],
  batches: readonly Batch[],
  layOut: LayOut<Batch>,
): readonly Bucket<Batch>[] {
  const left = batches.filter((batch) => !bucketOf(buckets, batch, layOut));
  if (left.length === 0) return buckets;
  const needs = left.map((batch) => needsOf(batch, layOut));
  return [...buckets, bucketFor(left, needs, layOut, buckets.at(-1)?.sizes)];
}

/** Lays a batch out in the first bucket that holds it. One that was not foreseen stretches the last. */
export function layOutInBuckets<Batch, Layout>(
  buckets: readonly Bucket<Batch>[],
  batch: Batch,
  layOut: LayOut<Batch, Layout>,
): Layout {
  const { layout, fits } = layOutIn(buckets[0]?.sizes ?? new Map(), batch, layOut);
  return fits || buckets.length <= 1 ? layout : layOutInBuckets(buckets.slice(1), batch, layOut);
}
