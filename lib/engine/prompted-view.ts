import type { AttentionSettings, KeysAndValues } from './attention.ts';
import type { Feeds, Session } from './backend.ts';
import { CachedView, type CacheLayout, emptied, newCache } from './cached-view.ts';
import { ContinuedView } from './continued-view.ts';
import type { Graph, Size, Tensor } from './graph.ts';
import { type Heads, keyHeads } from './grid.ts';
import * as op from './ops.ts';
import { HIDDEN, pack } from './packing.ts';
import { type Room, within } from './room.ts';
import { integers } from './shape.ts';
import type { Continuation } from './shared-start.ts';
import type { Variable } from './variable.ts';
import type { View } from './view.ts';

/** Prompts are read this many tokens at a time: enough for efficient products, and their activations stay small. */
const TOKENS_A_CALL = 768;

interface Decoder {
  heads: Heads;
  layers: number;
  maxLength: number;
  decode(view: View): Tensor;
}

/** The model reads all but the `last` token before the first step, which is fed that one. */
export interface Prompt extends Continuation {
  last: number;
}

/** Multiplies [rows, groups, heads of each, n] by `held`, each row of which serves equally many, and is read once. */
function timesHeld(x: Tensor, held: Tensor, transposeB: boolean): Tensor {
  const [, groups, heads] = x.shape as [number, number, number];
  const holders = op.sizeAlong(held, 0);
  // Sees `y` as [holders, first, second, heads of each, n], swaps the first with the second, and gives it `outer` axes.
  const swapped = (y: Tensor, first: number, second: number, outer: readonly Size[]): Tensor => {
    const n = op.sizeAlong(y, 3);
    const split = op.reshape(y, [holders, first, second, heads, n]);
    return op.reshape(op.transpose(split, [0, 2, 1, 3, 4]), [...outer, n]);
  };
  const product = op.batchMatMul(swapped(x, -1, groups, [holders, groups, -1]), held, { transposeB });
  return swapped(product, groups, -1, [-1, groups, heads]);
}

/**
 * Cached decoding that continues prompts. A token attends at once to the start that they share, which is held once, to
 * the rest of its prompt, which is its seat's source, and to its own hypothesis.
 */
export class PromptedView extends CachedView {
  private readonly startCache: KeysAndValues<Variable>[]; // [1, groups, start length, head width]
  private readonly reader: ContinuedView;
  private readonly fed: Record<'seats' | 'length' | 'readSeats' | 'mask', Tensor>;
  private readonly calls: Record<'emptyStart' | 'emptySources' | 'read' | 'keepAsStart', Tensor>;
  private layer = 0;
  private startLength = 1;
  private sourceLength = 0;
  private prompts: readonly Prompt[] = [];

  constructor(
    graph: Graph,
    private readonly model: Decoder,
  ) {
    const { heads, layers } = model;
    super(graph, heads, layers);
    const fed = (this.fed = {
      seats: graph.size(),
      length: graph.size(),
      readSeats: graph.input('int32', [-1]),
      mask: graph.input('float32', [-1, 1, 1, -1]),
    });
    this.startCache = newCache(graph, heads, layers);
    const stored: Tensor[][] = [];
    this.reader = new ContinuedView(graph, heads, this.dropout, (projected) => {
      const layer = stored.length;
      const writes = this.sourceCache[layer]!.map((part, index) => {
        const first = heads.count + index * keyHeads(heads).count;
        return part.overwriteRows(fed.readSeats, this.sourceGrid.spread(projected, first));
      });
      stored.push(writes);
      // Or the writes may be left to the end, with every layer's projections held until then.
      const [keys, values] = this.startCache[layer]!;
      return [op.after(writes, keys.value), values.value];
    });
    model.decode(this.reader);
    const [start, sources] = [this.startCache.flat(), this.sourceCache.flat()];
    this.calls = {
      emptyStart: emptied(start, 1, 1),
      emptySources: emptied(sources, fed.seats, fed.length),
      read: graph.done(stored.flat()),
      keepAsStart: graph.done(start.map((part, index) => part.assign(sources[index]!.value))),
    };
  }

  relativeBias(): never {
    throw new Error('a model that continues prompts cannot have a relative bias');
  }

  selfAttention(projected: Tensor, { scale }: AttentionSettings): Tensor {
    const { count, width, groups = count } = this.heads;
    const layer = this.layer++;
    const parts = [
      ...[this.startCache, this.sourceCache].map((cache) => cache[layer]!.map(({ value }) => value)),
      this.appended(projected, layer),
    ];
    const unscaled = op.reshape(op.slice(projected, 1, 0, count * width), [
      -1,
      groups,
      count / groups,
      width,
    ]);
    const queries = scale === 1 ? unscaled : op.multiply(unscaled, scale);
    const scores = op.concat(
      parts.map(([keys]) => timesHeld(queries, keys, true)),
      3,
    );
    const lengths = parts.map(([keys]) => op.sizeAlong(keys, 2));
    const attended = op
      .cut(op.softmax(op.add(scores, this.fed.mask)), 3, lengths)
      .map((weights, index) => timesHeld(weights, parts[index]![1], false))
      .reduce((sum, part) => op.add(sum, part));
    return op.reshape(attended, [-1, count * width]);
  }

  /** Reads the start that later prompts share, and keeps it until the cache is cleared. */
  share(session: Session, start: readonly number[], room: Room): void {
    session.run([], [this.calls.emptyStart]);
    this.startLength = 1;
    if (start.length === 0) return;
    this.read(session, [{ shared: 0, ids: start }], 1, within(room, 'start'));
    session.run([], [this.calls.keepAsStart]);
    this.startLength = this.sourceLength;
  }

  /** Reads the prompts, and leaves one empty hypothesis for each. */
  start(session: Session, prompts: readonly Prompt[], room: Room): void {
    this.prompts = prompts;
    this.read(session, prompts, this.seat(session, prompts.length, room), room);
  }

  override clear(session: Session): void {
    super.clear(session);
    session.release(this.startCache.flat());
  }

  protected stepFeeds({ position, capacity, rows, sourceOfSeat }: CacheLayout, idOfRow: Int32Array): Feeds {
    const { startLength, sourceLength } = this;
    const keys = startLength + sourceLength + capacity;
    const mask = new Float32Array(rows * keys).fill(HIDDEN);
    const positions = new Int32Array(rows);
    const prompts = Array.from(
      positions,
      (_, row) => this.prompts[sourceOfSeat[Math.floor((row * sourceOfSeat.length) / rows)]!]!,
    );
    for (const [row, { shared, ids }] of prompts.entries()) {
      const show = (first: number, count: number): unknown =>
        mask.fill(0, row * keys + first, row * keys + first + count);
      show(0, shared);
      show(startLength, ids.length);
      show(startLength + sourceLength, position + 1);
      // An empty seat's may be past the model's last.
      positions[row] = Math.min(shared + ids.length + position, this.model.maxLength - 1);
    }
    return [
      [this.ids, integers(position === 0 ? prompts.map(({ last }) => last) : idOfRow)],
      [this.positions, integers(positions)],
      [this.fed.mask, { shape: [rows, 1, 1, keys], data: mask }],
    ];
  }

  /** Into the sources' cache. An engine that compiles reads them all at once, which takes one program. */
  private read(session: Session, all: readonly Continuation[], seats: number, room: Room): void {
    const { fed, calls } = this;
    const length = (this.sourceLength = room.size(
      'source length',
      Math.max(1, ...all.map(({ ids }) => ids.length)),
    ));
    session.run(
      [
        [fed.seats, seats],
        [fed.length, length],
      ],
      [calls.emptySources],
    );
    const each = room.pads ? seats : Math.ceil(TOKENS_A_CALL / length);
    for (let first = 0; first < all.length; first += each) {
      const some = all.slice(first, first + each);
      const lengths = some.map(({ ids }) => ids.length);
      if (lengths.every((count) => count === 0)) continue;
      const readSeats = Array.from({ length: Math.min(each, seats - first) }, (_, at) => first + at);
      const [packing] = pack([lengths], within(room, 'reader'));
      session.run(
        [
          ...this.reader.continuedFeeds(some, this.startLength, packing!),
          ...this.sourceFeeds(lengths, readSeats.length, length),
          [fed.readSeats, integers(readSeats)],
        ],
        [calls.read],
      );
    }
  }
}
