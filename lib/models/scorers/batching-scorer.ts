// What the metrics share: rows become sequences, which go through a model in full batches, and none needlessly twice.
import type { Backend } from '../../engine/backend.ts';
import type { Graph } from '../../engine/graph.ts';
import type { Values } from '../../engine/shape.ts';
import type { ScoredExample } from '../../metrics/metric.ts';
import { InvalidInputError } from '../../platform/errors.ts';
import type { Scorer } from './scorer.ts';

export interface Sequence {
  ids: readonly number[];
  /** Whether another system's rows may need it too. */
  shared: boolean;
}

/** How one row gets its numbers. */
export interface RowPlan {
  sequences: Sequence[];
  /** From the model's output for each of `sequences`. */
  finish: (outputs: Values[]) => number[];
}

/** One metric, on its model. */
export interface Judge {
  readonly graph: Graph;
  plan(example: ScoredExample): RowPlan;
  /** Each output owns its memory. */
  run(batch: readonly Sequence[]): Values[];
}

export interface Limits {
  tokensACall: number;
  /** Of the shared sequences' outputs. It holds about 3,000 references of roberta-large. */
  sequenceBytes: number;
  rowBytes: number;
}

export const limitsOn = ({ onGpu }: Backend): Limits => ({
  tokensACall: onGpu ? 8192 : 1024,
  sequenceBytes: 2 ** 28,
  rowBytes: 2 ** 25,
});

/** What an entry takes besides its key and its numbers, roughly. */
const ENTRY_BYTES = 200;

/**
 * Keeps what came first. A test set is read from start to end again and again, so a cache that dropped its oldest
 * entries would never find one in a set that is larger than it.
 */
class Memo<Value extends ArrayLike<number>> {
  private readonly entries = new Map<string, Value>();

  constructor(private freeBytes: number) {}

  get(key: string): Value | undefined {
    return this.entries.get(key);
  }

  offer(key: string, value: Value): void {
    const bytes = ENTRY_BYTES + 2 * key.length + 4 * value.length;
    if (bytes > this.freeBytes || this.entries.has(key)) return;
    this.freeBytes -= bytes;
    this.entries.set(key, value);
  }
}

interface Slot extends Sequence {
  output?: Values;
}

interface WaitingRow {
  key: string;
  slots: Slot[];
  finish: RowPlan['finish'];
}

export class BatchingScorer implements Scorer {
  private readonly sequences: Memo<Values>;
  private readonly rows: Memo<number[]>;

  constructor(
    readonly backend: Backend,
    readonly signature: string,
    readonly judge: Judge,
    private readonly limits = limitsOn(backend),
  ) {
    this.sequences = new Memo(limits.sequenceBytes);
    this.rows = new Memo(limits.rowBytes);
  }

  score(examples: readonly ScoredExample[], onProgress?: (done: number) => void): number[][] {
    const results: number[][] = [];
    const batch = new Map<string, Slot>();
    let tokens = 0;
    const waiting: WaitingRow[] = [];
    const flush = (): void => {
      this.fill(batch);
      batch.clear();
      tokens = 0;
      for (const { key, slots, finish } of waiting.splice(0)) {
        const values = finish(slots.map(({ output }) => output!));
        if (!values.every(Number.isFinite))
          throw new InvalidInputError(`the model gives numbers that are not finite (${this.signature})`);
        this.rows.offer(key, values);
        results.push([...values]);
      }
      onProgress?.(results.length);
    };
    const slotOf = (sequence: Sequence): Slot => {
      const key = sequence.ids.join();
      const output = this.sequences.get(key);
      if (output) return { ...sequence, output };
      if (!batch.has(key)) {
        if (tokens > 0 && tokens + sequence.ids.length > this.limits.tokensACall) flush();
        tokens += sequence.ids.length;
        batch.set(key, { ...sequence });
      }
      const slot = batch.get(key)!;
      slot.shared ||= sequence.shared;
      return slot;
    };
    const firstPlaces = new Map<string, number>();
    for (const [place, example] of examples.entries()) {
      const key = JSON.stringify([example.hypothesis, example.references]);
      const [known, first] = [this.rows.get(key), firstPlaces.get(key)];
      if (first === undefined) firstPlaces.set(key, place);
      // Rows are finished in order, so an equal row's numbers will be there.
      const plan: RowPlan =
        known || first !== undefined
          ? { sequences: [], finish: () => known ?? results[first!]! }
          : this.judge.plan(example);
      const slots = plan.sequences.map(slotOf);
      waiting.push({ key, slots, finish: plan.finish });
    }
    flush();
    return results;
  }

  private fill(batch: ReadonlyMap<string, Slot>): void {
    if (batch.size === 0) return;
    const outputs = this.judge.run([...batch.values()]);
    for (const [index, [key, slot]] of [...batch].entries()) {
      const output = (slot.output = outputs[index]!);
      if (slot.shared) this.sequences.offer(key, output);
    }
  }
}
