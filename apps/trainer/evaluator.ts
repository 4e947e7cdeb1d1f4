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
import { usageOf } from '../../lib/evaluation/usage.ts';
import type { Scores } from '../../lib/metrics/scores.ts';
import type { Verbalizer } from '../../lib/models/family.ts';
import { packPrompts } from '../../lib/models/prompts/given.ts';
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

  async evaluate({ items, validation: rows }: TestSet, settings: Settings): Promise<ScoredEvaluation> {
    const elapsed = this.reporter.stopwatch();
    const { result, predictions, outputs } = await this.score(items, settings);
    const validation = rows.length > 0 ? await this.score(this.itemsOf(rows, settings), settings) : null;
    const prompts = packPrompts(items, ({ input }) => this.verbalizer.promptFor?.(input));
    return {
      result: {
        ...result,
        validation: validation?.result.scores ?? null,
        ...usageOf(outputs, validation?.outputs ?? []),
      },
      predictions,
      ...(prompts && { prompts }),
      seconds: elapsed(),
    };
  }

  async scoreRows(rows: readonly Row[], settings: Settings): Promise<Scores> {
    return (await this.score(this.itemsOf(rows, settings), settings)).result.scores;
  }

  private itemsOf(rows: readonly Row[], settings: Settings): TestItem[] {
    const { masking, case: letterCase } = this.text;
    return prepareTest(rows, { ...settings, masking, case: letterCase, testLimit: null }).items;
  }

  private async score(
    items: readonly TestItem[],
    settings: Settings,
  ): Promise<Scored & { outputs: ModelOutput[] }> {
    const outputs = await this.decode(items, settings);
    this.reporter.progress({ phase: 'scoring', step: 0, total: 0 });
    this.context ??= {
      seen: seenIn(this.prepared.examples),
      canWrite: (reference, example) => this.verbalizer.canWrite(reference, example),
    };
    return { ...scoreOutputs(items, outputs, settings, this.context), outputs };
  }

  private async decode(items: readonly TestItem[], settings: Settings): Promise<ModelOutput[]> {
    const decoding = settingsOf(settings, ['decoding']);
    const inputs = items.map(({ input }) => input);
    const hash = createHash('sha256').update(JSON.stringify(decoding));
    for (const input of inputs) hash.update(JSON.stringify(input));
    const key = hash.digest('hex');
    const known = this.decoded.get(key);
    if (known) return known;

    const total = inputs.length;
    const elapsed = this.reporter.stopwatch();
    const outputs = await this.verbalizer.decode(inputs, decoding, this.reporter.counting('decoding', total));
    this.reporter.log('info', `decoded ${total} rows in ${elapsed().toFixed(1)} s`);
    this.decoded.set(key, outputs);
    return outputs;
  }
}
