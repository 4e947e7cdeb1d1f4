import { type AttentionSettings, attentionWeights, withPositionBias } from './attention.ts';
import type { Feeds, Session } from './backend.ts';
import { CachedView, type CacheLayout } from './cached-view.ts';
import type { Graph, Tensor } from './graph.ts';
import type { Heads } from './grid.ts';
import * as op from './ops.ts';
import { HIDDEN } from './packing.ts';
import type { Room } from './room.ts';
import { integers } from './shape.ts';
import type { TargetView } from './view.ts';

function attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor, scale: number): Tensor {
  return op.batchMatMul(attentionWeights(queries, keys, bias, scale), values);
}

/** Cached decoding beside what an encoder made of each source. */
export class EncodedView extends CachedView implements TargetView {
  private readonly fed: Record<'seats' | 'rowsOfASeat' | 'mask' | 'distances' | 'sourceMask', Tensor>;
  private readonly storeSources: Tensor;
  private layer = 0;
  private sourceLength = 0;
  private lengths: readonly number[] = [];

  /** `memory` holds [source tokens, keys ‖ values] for each layer. */
  constructor(graph: Graph, heads: Heads, memory: readonly Tensor[]) {
    super(graph, heads, memory.length);
    this.fed = {
      seats: graph.size(),
      rowsOfASeat: graph.size(),
      mask: graph.input('float32', [1, 1, 1, -1]),
      distances: graph.input('int32', [1, -1]),
      sourceMask: graph.input('float32', [-1, 1, 1, -1]),
    };
    this.storeSources = graph.done(
      this.sourceCache.flatMap((parts, layer) =>
        parts.map((part, index) => part.assign(this.sourceGrid.spread(memory[layer]!, index * heads.count))),
      ),
    );
  }

  relativeBias(table: Tensor, reach: number): Tensor {
    return withPositionBias(this.fed.mask, table, this.fed.distances, reach, this.heads.count);
  }

  selfAttention(projected: Tensor, { scale }: AttentionSettings, bias = this.fed.mask): Tensor {
    const { count, width } = this.heads;
    const [keys, values] = this.appended(projected, this.layer++);
    const queries = op.reshape(op.slice(projected, 1, 0, count * width), [-1, count, 1, width]);
    return op.reshape(attend(queries, keys, values, bias, scale), [-1, count * width]);
  }

  crossAttention(queries: Tensor, layer: number, { scale }: AttentionSettings): Tensor {
    const { count, width } = this.heads;
    const { seats, rowsOfASeat, sourceMask } = this.fed;
    const [keys, values] = this.sourceCache[layer]!;
    // [seats, heads, rows of each, head width], so that a source's keys are stored and read once
    const grouped = op.transpose(op.reshape(queries, [seats, rowsOfASeat, count, width]), [0, 2, 1, 3]);
    const attended = attend(grouped, keys.value, values.value, sourceMask, scale);
    return op.reshape(op.transpose(attended, [0, 2, 1, 3]), [-1, count * width]);
  }

  /** Runs the encoder, and leaves one empty hypothesis for each source. */
  start(session: Session, encoderFeeds: Feeds, lengths: readonly number[], room: Room): void {
    const seats = this.seat(session, lengths.length, room);
    this.lengths = lengths;
    this.sourceLength = room.size('source length', Math.max(...lengths));
    session.run(
      [...encoderFeeds, ...this.sourceFeeds(lengths, seats, this.sourceLength)],
      [this.storeSources],
    );
  }

  protected stepFeeds({ position, capacity, rows, sourceOfSeat }: CacheLayout, idOfRow: Int32Array): Feeds {
    const { fed, sourceLength, lengths } = this;
    const seats = sourceOfSeat.length;
    const sourceMask = new Float32Array(seats * sourceLength).fill(HIDDEN);
    sourceOfSeat.forEach((source, seat) =>
      sourceMask.fill(0, seat * sourceLength, seat * sourceLength + lengths[source]!),
    );
    const mask = new Float32Array(capacity).fill(HIDDEN, position + 1);
    const distances = new Int32Array(capacity).map((_, key) => key - position);
    return [
      [this.ids, integers(idOfRow)],
      [this.positions, integers(new Int32Array(rows).fill(position))],
      [fed.mask, { shape: [1, 1, 1, capacity], data: mask }],
      [fed.distances, integers(distances, [1, capacity])],
      [fed.sourceMask, { shape: [seats, 1, 1, sourceLength], data: sourceMask }],
      [fed.seats, seats],
      [fed.rowsOfASeat, rows / seats],
    ];
  }
}
