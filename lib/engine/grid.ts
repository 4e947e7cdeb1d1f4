import type { Graph, HostTensor, Tensor } from './graph.ts';
import * as op from './ops.ts';
import type { Packing } from './packing.ts';
import { integers } from './shape.ts';

export interface Heads {
  count: number;
  width: number;
  /** How many heads the keys and values have, where each serves a group of neighbouring query heads. */
  groups?: number;
}

export const keyHeads = ({ count, width, groups = count }: Heads): Heads => ({ count: groups, width });

/**
 * Moves activations between [tokens, heads · head width] and attention's [rows, heads, length, head width]. Each way
 * is one gather, whose index pads, transposes the heads and picks a part of a fused projection all at once.
 */
export class Grid {
  private readonly tokenOfSlot: Tensor; // [rows, 1, length]
  private readonly cellOfToken: Tensor; // [tokens, heads]
  private readonly indices = new Map<string, Tensor>();

  constructor(
    private readonly graph: Graph,
    readonly heads: Heads,
  ) {
    this.tokenOfSlot = graph.input('int32', [-1, 1, -1]);
    this.cellOfToken = graph.input('int32', [-1, heads.count]);
  }

  /** Lays out the heads of `x` from number `first` on; it may hold further ones. Empty slots repeat the first token. */
  spread(x: Tensor, first = 0): Tensor {
    const { count, width } = this.heads;
    const all = x.shape[1]! / width;
    const key = `${first}/${all}`;
    if (!this.indices.has(key)) {
      const heads = Array.from({ length: count }, (_, head) => first + head);
      const offsets = this.graph.constant(integers(heads, [1, count, 1]));
      this.indices.set(key, op.add(op.multiply(this.tokenOfSlot, all), offsets));
    }
    return op.gather(op.reshape(x, [-1, width]), this.indices.get(key)!);
  }

  collect(x: Tensor): Tensor {
    const { count, width } = this.heads;
    return op.reshape(op.gather(op.reshape(x, [-1, width]), this.cellOfToken), [-1, count * width]);
  }

  /** For calls that only `spread`. */
  spreadFeeds({
    rows,
    length,
    slotOfToken,
  }: Pick<Packing, 'rows' | 'length' | 'slotOfToken'>): [Tensor, HostTensor][] {
    const tokenOfSlot = new Int32Array(rows * length);
    slotOfToken.forEach((slot, token) => (tokenOfSlot[slot] = token));
    return [[this.tokenOfSlot, integers(tokenOfSlot, [rows, 1, length])]];
  }

  feeds(packing: Packing): [Tensor, HostTensor][] {
    const { tokens, length, slotOfToken, sequenceOfSlot } = packing;
    const { count } = this.heads;
    // A token of padding collects from an empty slot, whose gradient is 0.
    const emptySlot = sequenceOfSlot.indexOf(-1);
    const cells = new Int32Array(tokens * count);
    for (let token = 0; token < tokens; token++) {
      const slot = slotOfToken[token] ?? emptySlot;
      const first = Math.floor(slot / length) * count * length + (slot % length);
      for (let head = 0; head < count; head++) cells[token * count + head] = first + head * length;
    }
    return [...this.spreadFeeds(packing), [this.cellOfToken, integers(cells, [tokens, count])]];
  }
}
