import { type AttentionSettings, attentionWeights, withPositionBias } from './attention.ts';
import { Dropout } from './dropout.ts';
import type { Graph, Tensor } from './graph.ts';
import { Grid, type Heads } from './grid.ts';
import * as op from './ops.ts';
import { HIDDEN } from './packing.ts';
import { movedPlaces, RowSelection } from './row-selection.ts';
import { type Feeds, integers, type Session, type Values } from './session.ts';
import type { TargetView } from './view.ts';
import { Variable } from './variable.ts';

/** Attention reads the cache's whole capacity and growing it means a copy; this many positions balance the two. */
const GROWTH = 8;

type KeysAndValues = readonly [keys: Variable, values: Variable];

function attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor, scale: number): Tensor {
  return op.batchMatMul(attentionWeights(queries, keys, bias, scale), values);
}

/**
 * One new token of each hypothesis. The keys and values of earlier tokens and of the sources stay on the device.
 * Every source has the same number of hypotheses, and they lie next to each other.
 */
export class CachedView implements TargetView {
  readonly ids: Tensor;
  readonly positions: Tensor;
  readonly dropout = new Dropout(null);

  private readonly targetCache: KeysAndValues[]; // [hypotheses, heads, capacity, head width]
  private readonly sourceCache: KeysAndValues[]; // [sources, heads, source length, head width]
  private readonly sourceGrid: Grid;
  private readonly inputs: Record<
    'cacheShape' | 'mask' | 'distances' | 'newRows' | 'sourceMask' | 'queryShape' | 'movedRows',
    Tensor
  >;
  private readonly programs: Record<'start' | 'copyTargets' | 'clear', Tensor>;
  private readonly selections: Record<'targets' | 'sources', RowSelection>;
  private layer = 0;

  private position = 0;
  private capacity = 0;
  private hypotheses = 0;
  private sourceLength = 0;
  private sourceLengths: readonly number[] = [];

  /** `memory` holds [source tokens, keys ‖ values] for each layer. */
  constructor(
    graph: Graph,
    private readonly heads: Heads,
    memory: readonly Tensor[],
  ) {
    this.ids = graph.input('int32', [-1]);
    this.positions = graph.input('int32', [-1]);
    this.sourceGrid = new Grid(graph, heads);
    const inputs = (this.inputs = {
      cacheShape: graph.input('int32', [4]),
      mask: graph.input('float32', [1, 1, 1, -1]),
      distances: graph.input('int32', [1, -1]),
      newRows: graph.input('int32', [-1]),
      sourceMask: graph.input('float32', [-1, 1, 1, -1]),
      queryShape: graph.input('int32', [4]),
      movedRows: graph.input('int32', [-1, heads.count, -1]),
    });
    const cache = (): Variable => new Variable(graph, [-1, heads.count, -1, heads.width]);
    this.targetCache = memory.map(() => [cache(), cache()]);
    this.sourceCache = memory.map(() => [cache(), cache()]);
    const [targets, sources] = [this.targetCache.flat(), this.sourceCache.flat()];
    this.programs = {
      start: graph.done([
        ...targets.map((part) => part.assign(op.fill(inputs.cacheShape, 0))),
        ...sources.map((part, index) =>
          part.assign(this.sourceGrid.spread(memory[index >> 1]!, index % 2, 2)),
        ),
      ]),
      copyTargets: graph.done(
        targets.map((part) =>
          part.assign(op.gather(op.reshape(part.value, [-1, heads.width]), inputs.movedRows)),
        ),
      ),
      clear: graph.done([...targets, ...sources].map((part) => part.assign(op.fill(inputs.cacheShape, 0)))),
    };
    this.selections = {
      targets: new RowSelection(graph, targets),
      sources: new RowSelection(graph, sources),
    };
  }

  relativeBias(table: Tensor, reach: number): Tensor {
    return withPositionBias(this.inputs.mask, table, this.inputs.distances, reach, this.heads.count);
  }

  selfAttention(projected: Tensor, { scale }: AttentionSettings, bias = this.inputs.mask): Tensor {
    const { count, width } = this.heads;
    const part = (index: number): Tensor =>
      op.slice(projected, [0, index * count * width], [-1, count * width]);
    const [keys, values] = this.targetCache[this.layer++]!.map(({ value }, index) => {
      const [all, added] = [op.reshape(value, [-1, width]), op.reshape(part(index + 1), [-1, width])];
      return op.reshape(op.overwriteRows(all, this.inputs.newRows, added), this.inputs.cacheShape);
    });
    const queries = op.reshape(part(0), [-1, count, 1, width]);
    return op.reshape(attend(queries, keys!, values!, bias, scale), [-1, count * width]);
  }

  crossAttention(queries: Tensor, layer: number, { scale }: AttentionSettings): Tensor {
    const [keys, values] = this.sourceCache[layer]!;
    // [sources, heads, hypotheses of each, head width], so that a source's keys are stored and read once
    const grouped = op.transpose(op.reshape(queries, this.inputs.queryShape), [0, 2, 1, 3]);
    const attended = attend(grouped, keys.value, values.value, this.inputs.sourceMask, scale);
    return op.reshape(op.transpose(attended, [0, 2, 1, 3]), [-1, this.heads.count * this.heads.width]);
  }

  /** Runs the encoder, and leaves one empty hypothesis for each source. */
  start(session: Session, encoderFeeds: Feeds, sourceLengths: readonly number[]): void {
    const [rows, length] = [sourceLengths.length, Math.max(...sourceLengths)];
    const slots = sourceLengths.flatMap((count, row) =>
      Array.from({ length: count }, (_, at) => row * length + at),
    );
    [this.position, this.capacity, this.hypotheses] = [0, GROWTH, rows];
    [this.sourceLength, this.sourceLengths] = [length, sourceLengths];
    const grid = this.sourceGrid.spreadFeeds({ rows, length, slotOfToken: Int32Array.from(slots) });
    session.run([...encoderFeeds, ...grid, this.cacheShapeFeed()], [this.programs.start]);
  }

  /** Continues from the hypotheses `parents`, which belong to the sources `sources`. Cheap where few change place. */
  rearrange(session: Session, parents: readonly number[], sources: readonly number[]): void {
    // A row that moves in place is copied twice.
    const fewMove = parents.length <= this.hypotheses && 2 * movedPlaces(parents).length <= parents.length;
    const capacity = this.capacity + (this.position === this.capacity ? GROWTH : 0);
    if (fewMove && capacity === this.capacity) this.selections.targets.run(session, parents, this.hypotheses);
    else this.copyTargets(session, parents, capacity);
    [this.capacity, this.hypotheses] = [capacity, parents.length];
    this.selections.sources.run(session, sources, this.sourceLengths.length);
    this.sourceLengths = sources.map((source) => this.sourceLengths[source]!);
  }

  /** Appends a token to each hypothesis. `rearrange` makes room for the next. */
  step(session: Session, ids: readonly number[], feeds: Feeds, fetches: readonly Tensor[]): Values[] {
    const { inputs, capacity, sourceLength, sourceLengths } = this;
    const { count, width } = this.heads;
    const position = this.position++;
    const sourceMask = new Float32Array(sourceLengths.length * sourceLength).fill(HIDDEN);
    sourceLengths.forEach((length, row) =>
      sourceMask.fill(0, row * sourceLength, row * sourceLength + length),
    );
    const mask = new Float32Array(capacity).fill(HIDDEN, position + 1);
    const distances = new Int32Array(capacity).map((_, key) => key - position);
    const newRows = new Int32Array(ids.length * count).map((_, row) => row * capacity + position);
    return session.run(
      [
        [this.ids, integers(ids)],
        [this.positions, integers(ids.map(() => position))],
        [inputs.mask, { shape: [1, 1, 1, capacity], data: mask }],
        [inputs.distances, integers(distances, [1, capacity])],
        [inputs.newRows, integers(newRows)],
        [inputs.sourceMask, { shape: [sourceLengths.length, 1, 1, sourceLength], data: sourceMask }],
        [
          inputs.queryShape,
          integers([sourceLengths.length, ids.length / sourceLengths.length, count, width]),
        ],
        this.cacheShapeFeed(),
        ...feeds,
      ],
      fetches,
    );
  }

  /** Gives the cache's memory back. */
  clear(session: Session): void {
    this.hypotheses = 0;
    session.run([this.cacheShapeFeed()], [this.programs.clear]);
  }

  private copyTargets(session: Session, parents: readonly number[], capacity: number): void {
    const { count } = this.heads;
    const rows = new Int32Array(parents.length * count * capacity);
    let cell = 0;
    for (const parent of parents) {
      for (let head = 0; head < count; head++) {
        const first = (parent * count + head) * this.capacity;
        for (let at = 0; at < capacity; at++) rows[cell++] = first + Math.min(at, this.capacity - 1);
      }
    }
    session.run(
      [[this.inputs.movedRows, integers(rows, [parents.length, count, capacity])]],
      [this.programs.copyTargets],
    );
  }

  private cacheShapeFeed(): [Tensor, ReturnType<typeof integers>] {
    return [
      this.inputs.cacheShape,
      integers([this.hypotheses, this.heads.count, this.capacity, this.heads.width]),
    ];
  }
}
