// Whether a reference, as the premise, entails an output.
import { z } from 'zod';
import type { Graph } from '../../../engine/graph.ts';
import type { Values } from '../../../engine/shape.ts';
import type { ScoredExample } from '../../../metrics/metric.ts';
import { validate } from '../../../platform/validation.ts';
import type { ModelFiles } from '../../checkpoints/files.ts';
import { type BartConfig, bartConfig } from '../../families/bart/config.ts';
import { readLanguageModel } from '../../pretrained/frozen.ts';
import type { MarkedTokenizer } from '../../pretrained/tokenizer.ts';
import { BatchingScorer, type Judge, limitsOn, type RowPlan, type Sequence } from '../batching-scorer.ts';
import type { ScorerOptions } from '../scorer.ts';
import { BartClassifier } from './classifier.ts';

/** In the order of a row's probabilities, which is also from the best to the worst. */
const VERDICTS = ['entailment', 'neutral', 'contradiction'] as const;
const NEUTRAL = [0, 1, 0];
/** `<s> premise </s></s> hypothesis </s>` */
const SPECIAL_TOKENS = 4;

const labelsSchema = z.object({ label2id: z.record(z.enum(VERDICTS), z.int().min(0).max(2)) });

const verdictOf = (probabilities: number[]): number => probabilities.indexOf(Math.max(...probabilities));

/** The longer one is cut first, as transformers does. */
function fitted(first: number[], second: number[], room: number): [number[], number[]] {
  const shorter = Math.min(first.length, second.length, Math.floor(room / 2));
  const kept = first.length <= second.length ? shorter : room - shorter;
  return [first.slice(0, kept), second.slice(0, room - Math.min(kept, first.length))];
}

class EntailmentJudge implements Judge {
  readonly graph: Graph;
  private hasCut = false;

  constructor(
    private readonly classifier: BartClassifier,
    private readonly config: BartConfig & z.output<typeof labelsSchema>,
    private readonly tokenizer: MarkedTokenizer,
    private readonly report: ScorerOptions['report'],
  ) {
    this.graph = classifier.graph;
  }

  plan({ hypothesis, references }: ScoredExample): RowPlan {
    // The model has a verdict on no text too, but it means nothing.
    const premises = hypothesis.trim() ? references.filter((reference) => reference.trim()) : [];
    return {
      sequences: premises.map((premise) => ({ ids: this.encode(premise, hypothesis), shared: true })),
      finish: (outputs) => {
        const [best = NEUTRAL] = outputs
          .map((output) => VERDICTS.map((verdict) => output[this.config.label2id[verdict]]!))
          .sort((a, b) => verdictOf(a) - verdictOf(b) || b[0]! - a[0]!);
        return [verdictOf(best) === 0 ? 100 : 0, ...best];
      },
    };
  }

  run(batch: readonly Sequence[]): Values[] {
    const all = this.classifier.probabilities(batch);
    return batch.map((_, index) => all.slice(index * VERDICTS.length, (index + 1) * VERDICTS.length));
  }

  private encode(premise: string, hypothesis: string): number[] {
    const { bos_token_id: opening, eos_token_id: end, max_position_embeddings: limit } = this.config;
    const whole = [this.tokenizer.encode([premise]), this.tokenizer.encode([hypothesis])] as const;
    const room = limit - SPECIAL_TOKENS;
    if (whole[0].length + whole[1].length > room && !this.hasCut) {
      this.hasCut = true;
      this.report(
        `entailment reads only ${limit} tokens of a reference and an output together, and some have more`,
      );
    }
    const [first, second] = fitted(...whole, room);
    return [opening, ...first, end, end, ...second, end];
  }
}

export async function openEntailment(
  files: ModelFiles,
  signature: string,
  { backend: load, report }: ScorerOptions,
): Promise<BatchingScorer> {
  const { config: json, tokenizer, weights } = await readLanguageModel(files);
  const config = { ...validate(bartConfig, json), ...validate(labelsSchema, json) };
  const backend = await load();
  const judge = new EntailmentJudge(new BartClassifier(backend, config, weights), config, tokenizer, report);
  // A batch holds its keys and values for every decoder layer at once, so half of one saves much memory.
  const limits = limitsOn(backend);
  return new BatchingScorer(backend, signature, judge, { ...limits, tokensACall: limits.tokensACall / 2 });
}
