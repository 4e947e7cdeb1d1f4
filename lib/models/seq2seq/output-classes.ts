import type { Graph, HostTensor, Tensor } from '../../engine/graph.ts';
import { embed } from '../../engine/layers.ts';
import type { OutputLayer } from '../../engine/loss.ts';
import { gather } from '../../engine/ops.ts';
import { HIDDEN } from '../../engine/packing.ts';
import { integers } from '../../engine/shape.ts';

/** The tokens among which the output layer chooses: every row of its matrix, or a chosen few. */
export class OutputClasses {
  private readonly input: Tensor | null;
  private chosen: Int32Array | null = null;
  private classes = new Map<number, number>();

  /** The matrix has `rows` rows, of which only the first `tokens` stand for a token. */
  constructor(
    graph: Graph,
    private readonly size: { rows: number; tokens: number },
    restricted: boolean,
  ) {
    this.input = restricted ? graph.input('int32', [-1]) : null;
    if (restricted) this.choose(Array.from({ length: size.tokens }, (_, id) => id));
  }

  /** Null when every token may be written. */
  get ids(): number[] | null {
    return this.chosen && [...this.chosen];
  }

  /** Has no effect on a full output layer. */
  choose(ids: Iterable<number>): void {
    if (!this.input) return;
    this.chosen = Int32Array.from(new Set(ids)).sort();
    this.classes = new Map([...this.chosen].map((id, index) => [id, index]));
  }

  restrict(layer: OutputLayer): OutputLayer {
    if (!this.input) return layer;
    return { weight: embed(layer.weight, this.input), bias: layer.bias && gather(layer.bias, this.input) };
  }

  classOf(id: number): number | undefined {
    return this.chosen ? this.classes.get(id) : id;
  }

  idOf(index: number): number {
    return this.chosen ? this.chosen[index]! : index;
  }

  feeds(): [Tensor, HostTensor][] {
    return this.input && this.chosen ? [[this.input, integers(this.chosen)]] : [];
  }

  /** Added to the scores in decoding, so that a row without a token is never chosen. */
  unusedRowMask(): HostTensor {
    const data = new Float32Array(this.chosen?.length ?? this.size.rows).fill(HIDDEN, this.size.tokens);
    return { shape: [data.length], data };
  }
}
