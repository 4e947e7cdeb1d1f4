import {
  type AttentionSettings,
  crossAttention,
  type KeysAndValues,
  selfAttention,
  withPositionBias,
} from './attention.ts';
import type { Dropout } from './dropout.ts';
import type { Graph, HostTensor, Tensor } from './graph.ts';
import { Grid, type Heads, keyHeads } from './grid.ts';
import { type Packing, visibility } from './packing.ts';
import { integers, padded } from './shape.ts';
import type { TargetView, View } from './view.ts';

type Sequences = readonly (readonly number[])[];

/** Whole sequences, end to end. */
export class PackedView implements View {
  readonly ids: Tensor;
  readonly positions: Tensor;
  readonly grid: Grid;
  protected readonly keyGrid: Grid;
  protected readonly occupied: Tensor; // [rows, 1, length, 1]
  protected readonly mask: Tensor; // [rows, 1, length, keys]
  private readonly distances: Tensor; // [length, length]

  constructor(
    graph: Graph,
    heads: Heads,
    readonly dropout: Dropout,
    private readonly causal = false,
  ) {
    this.ids = graph.input('int32', [-1]);
    this.positions = graph.input('int32', [-1]);
    this.grid = new Grid(graph, heads);
    this.keyGrid = heads.groups ? new Grid(graph, keyHeads(heads)) : this.grid;
    this.occupied = graph.input('float32', [-1, 1, -1, 1]);
    this.mask = graph.input('float32', [-1, 1, -1, -1]);
    this.distances = graph.input('int32', [-1, -1]);
  }

  relativeBias(table: Tensor, reach: number): Tensor {
    return withPositionBias(this.mask, table, this.distances, reach, this.grid.heads.count);
  }

  selfAttention(projected: Tensor, settings: AttentionSettings, bias = this.mask): Tensor {
    return selfAttention(
      projected,
      { queries: this.grid, keys: this.keyGrid },
      { ...settings, bias, dropout: this.dropout, occupied: this.occupied },
      this.earlier?.(projected),
    );
  }

  /** For a view whose sequences follow other tokens: those of the layer that is being built. */
  protected earlier?(projected: Tensor): KeysAndValues;

  feeds(sequences: Sequences, packing: Packing): [Tensor, HostTensor][] {
    const positions = sequences.flatMap((sequence) => [...sequence.keys()]);
    return this.feedsAt(sequences.flat(), positions, visibility(packing, packing, this.causal), packing);
  }

  /** For tokens whose positions and mask do not follow from their order. */
  feedsAt(
    ids: readonly number[],
    positions: readonly number[],
    mask: HostTensor,
    packing: Packing,
  ): [Tensor, HostTensor][] {
    const { tokens, rows, length } = packing;
    const occupied = Float32Array.from(packing.sequenceOfSlot, (sequence) => (sequence < 0 ? 0 : 1));
    const distances = new Int32Array(length * length).map(
      (_, cell) => (cell % length) - Math.floor(cell / length),
    );
    return [
      [this.ids, padded(ids, tokens)],
      [this.positions, padded(positions, tokens)],
      [this.occupied, { shape: [rows, 1, length, 1], data: occupied }],
      [this.mask, mask],
      [this.distances, integers(distances, [length, length])],
      ...[...new Set([this.grid, this.keyGrid])].flatMap((grid) => grid.feeds(packing)),
    ];
  }
}

/** Whole target sequences, each beside its source. */
export class PackedTargetView extends PackedView implements TargetView {
  private readonly sourceMask: Tensor; // [rows, 1, length, source length]

  /** `memory` holds [source tokens, keys ‖ values] for each layer. */
  constructor(
    graph: Graph,
    private readonly source: PackedView,
    private readonly memory: readonly Tensor[],
  ) {
    super(graph, source.grid.heads, source.dropout, true);
    this.sourceMask = graph.input('float32', [-1, 1, -1, -1]);
  }

  crossAttention(queries: Tensor, layer: number, settings: AttentionSettings): Tensor {
    return crossAttention(
      queries,
      this.memory[layer]!,
      { target: this.grid, source: this.source.grid },
      { ...settings, bias: this.sourceMask, dropout: this.dropout, occupied: this.occupied },
    );
  }

  sourceFeeds(target: Packing, source: Packing): [Tensor, HostTensor][] {
    return [[this.sourceMask, visibility(target, source, false)]];
  }
}
