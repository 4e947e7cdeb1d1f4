import { createHash } from 'node:crypto';
import { prepareTest, type TestItem } from '../../lib/datasets/test-items.ts';
import type { PreparedTraining } from '../../lib/datasets/training.ts';
import type { ScoredEvaluation, Scored } from '../../lib/domain/attempt.ts';
import type { Row } from '../../lib/domain/dataset.ts';
import type { ModelOutput } from '../../lib/domain/example.ts';
import {
  type DecodingSettings,
  type ScoringSettings,
  settingsOf,
  type TextSettings,
} from '../../lib/domain/spec.ts';
import { seenIn, type RealizeContext } from '../../lib/evaluation/realize.ts';
import { scoreOutputs } from '../../lib/evaluation/score-outputs.ts';
import type { Scores } from '../../lib/metrics/scores.ts';
import type { Verbalizer } from '../../lib/models/family.ts';
import type { Reporter } from './reporter.ts';
import type { TestSet } from './test-sets.ts';

type Settings = DecodingSettings & ScoringSettings;

/** Tests the weights as they are now. */
export class Evaluator {
  /**
   * Whole lists are shared, never single rows: a row's output may depend in its last bits on its batch, and
   * a result must not depend on which evaluations happened to run together.
   */
  private readonly decoded = new Map<string, ModelOutput[]>();
  private context: RealizeContext | undefined;

  constructor(
    private readonly verbalizer: Verbalizer,
    private readonly prepared: PreparedTraining,
    private readonly text: TextSettings,
    private readonly reporter: Reporter,
  ) {}

  weightsChanged(): void {
    this.decoded.clear();
  }

  evaluate({ items, validation }: TestSet, settings: Settings): ScoredEvaluation {
    const elapsed = this.reporter.stopwatch();
    const { result, predictions } = this.score(items, settings);
    return {
      result: { ...result, validation: validation.length > 0 ? this.scoreRows(validation, settings) : null },
      predictions,
      seconds: elapsed(),
    };
  }

  scoreRows(rows: readonly Row[], settings: Settings): Scores {
    const { masking, case: letterCase } = this.text;
    const { items } = prepareTest(rows, { ...settings, masking, case: letterCase, testLimit: null });
    return this.score(items, settings).result.scores;
  }

  private score(items: readonly TestItem[], settings: Settings): Scored {
    const outputs = this.decode(items, settings);
    this.reporter.progress({ phase: 'scoring', step: 0, total: 0 });
    this.context ??= {
      seen: seenIn(this.prepared.examples),
      canWrite: (reference, example) => this.verbalizer.canWrite(reference, example),
    };
    return scoreOutputs(items, outputs, settings, this.context);
  }

  private decode(items: readonly TestItem[], settings: Settings): ModelOutput[] {
    const decoding = settingsOf(settings, ['decoding']);
    const inputs = items.map(({ input }) => input);
    const hash = createHash('sha256').update(JSON.stringify(decoding));
    for (const input of inputs) hash.update(JSON.stringify(input));
    const key = hash.digest('hex');
    const known = this.decoded.get(key);
    if (known) return known;

    const total = inputs.length;
    const elapsed = this.reporter.stopwatch();
    this.reporter.progress({ phase: 'decoding', step: 0, total });
    const outputs = this.verbalizer.decode(inputs, decoding, (step) => {
      const secondsLeft = step > 0 ? (elapsed() / step) * (total - step) : undefined;
      this.reporter.progress({ phase: 'decoding', step, total, secondsLeft });
    }) as ModelOutput[];
    this.reporter.log('info', `decoded ${total} rows in ${elapsed().toFixed(1)} s`);
    this.decoded.set(key, outputs);
    return outputs;
  }
}
