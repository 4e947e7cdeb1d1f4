import type { KeysAndValues } from './attention.ts';
import type { Dropout } from './dropout.ts';
import { differentiable, type Graph, type HostTensor, type Tensor } from './graph.ts';
import type { Heads } from './grid.ts';
import { embed } from './layers.ts';
import * as op from './ops.ts';
import { PackedView } from './packed-view.ts';
import { HIDDEN, type Packing } from './packing.ts';
import { integers } from './shape.ts';
import { reshape } from './shaping.ts';
import type { Continuation } from './shared-start.ts';

/** [rows, 1, length, start ‖ length]: a token sees what it shares of the start, and its own sequence up to itself. */
function visibility(
  continuations: readonly Continuation[],
  startLength: number,
  packing: Packing,
): HostTensor {
  const { rows, length, slotOfToken } = packing;
  const keys = startLength + length;
  const data = new Float32Array(rows * length * keys).fill(HIDDEN);
  let token = 0;
  for (const { shared, ids } of continuations) {
    for (const before of ids.keys()) {
      const slot = slotOfToken[token++]!;
      const own = slot * keys + startLength + (slot % length);
      data.fill(0, slot * keys, slot * keys + shared).fill(0, own - before, own + 1);
    }
  }
  return { shape: [rows, 1, length, keys], data };
}

/** Causal sequences, end to end, that each go on from some part of one shared start. */
export class ContinuedView extends PackedView {
  private readonly zeroOfRow: Tensor;

  /** For each layer in turn, `startOf` gives the start's keys and values, as a single row. */
  constructor(
    graph: Graph,
    heads: Heads,
    dropout: Dropout,
    private readonly startOf: (projected: Tensor) => KeysAndValues,
  ) {
    super(graph, heads, dropout, true);
    this.zeroOfRow = graph.input('int32', [-1]);
  }

  /** `startLength` is at least 1, and counts the start's padding. */
  continuedFeeds(
    continuations: readonly Continuation[],
    startLength: number,
    packing: Packing,
  ): [Tensor, HostTensor][] {
    return [
      ...this.feedsAt(
        continuations.flatMap(({ ids }) => ids),
        continuations.flatMap(({ shared, ids }) => ids.map((_, at) => shared + at)),
        visibility(continuations, startLength, packing),
        packing,
      ),
      [this.zeroOfRow, integers(new Int32Array(packing.rows))],
    ];
  }

  protected override earlier(projected: Tensor): KeysAndValues {
    const inEachRow = (part: Tensor): Tensor =>
      differentiable(op.gather(part, this.zeroOfRow), (dy) => [[part, op.sum(dy, [0], true)]]);
    const [keys, values] = this.startOf(projected);
    return [inEachRow(keys), inEachRow(values)];
  }
}

/** A shared start that is computed with its continuations, as the batch's first tokens, so that gradients reach it. */
export class LeadingStart {
  private readonly keyCells: Tensor; // [groups · start length]

  constructor(
    graph: Graph,
    private readonly heads: Heads,
  ) {
    this.keyCells = graph.input('int32', [-1]);
  }

  /** Each token continues those before it, so they fill the gaps between the other sequences. */
  static continuations(start: readonly number[]): Continuation[] {
    return start.map((id, shared) => ({ shared, ids: [id] }));
  }

  readonly of = (projected: Tensor): KeysAndValues => {
    const { count, width, groups = count } = this.heads;
    const cells = reshape(projected, [-1, width]);
    const part = (offset: number): Tensor =>
      reshape(embed(cells, op.add(this.keyCells, offset)), [1, groups, -1, width]);
    return [part(0), part(groups)];
  };

  /** `room` is `length` with its padding. */
  feeds(length: number, room: number): [Tensor, HostTensor][] {
    const { count, groups = count } = this.heads;
    const cells = new Int32Array(groups * room).map((_, cell) => {
      const token = cell % room < length ? cell % room : 0;
      return token * (count + 2 * groups) + count + Math.floor(cell / room);
    });
    return [[this.keyCells, integers(cells)]];
  }
}
