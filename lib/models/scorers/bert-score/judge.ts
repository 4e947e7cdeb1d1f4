// The F1 of bert-score at its defaults: no idf weights, no rescaling, and the best of several references.
import type { Backend } from '../../../engine/backend.ts';
import { Graph, type Tensor } from '../../../engine/graph.ts';
import * as op from '../../../engine/ops.ts';
import type { Values } from '../../../engine/shape.ts';
import type { ScoredExample } from '../../../metrics/metric.ts';
import { type ModelFiles, weightFiles } from '../../checkpoints/files.ts';
import { readSafetensors, type StoredWeights } from '../../checkpoints/safetensors.ts';
import type { EncoderConfig } from '../../families/bert/config.ts';
import { Encoder, withStandardNames, WORD_EMBEDDINGS } from '../../families/bert/encoder.ts';
import { Frozen } from '../../pretrained/frozen.ts';
import { BatchingScorer, type Judge, type RowPlan, type Sequence } from '../batching-scorer.ts';
import { ParametersWithFedWords } from '../fed-words.ts';
import type { ScorerOptions } from '../scorer.ts';
import { greedyF1 } from './matching.ts';
import { readEncoderConfig } from './source.ts';
import { SentenceTokenizer } from './tokenizer.ts';

const settled = (score: number): RowPlan => ({ sequences: [], finish: () => [score] });

class BertScoreJudge implements Judge {
  readonly graph = new Graph();
  private readonly parameters: ParametersWithFedWords;
  private readonly encoder: Encoder;
  private readonly vectors: Tensor;
  private readonly frozen: Frozen;
  private hasCut = false;

  constructor(
    backend: Backend,
    private readonly config: EncoderConfig,
    weights: StoredWeights,
    private readonly tokenizer: SentenceTokenizer,
    private readonly report: ScorerOptions['report'],
  ) {
    this.parameters = new ParametersWithFedWords(
      this.graph,
      withStandardNames(weights, config),
      WORD_EMBEDDINGS,
    );
    const { output, view } = (this.encoder = new Encoder(config, this.parameters));
    this.vectors = op.multiply(output, op.rsqrt(op.sum(op.square(output), [1], true)));
    this.frozen = new Frozen(backend, this.parameters, view);
  }

  plan(example: ScoredExample): RowPlan {
    const counts = (id: number): boolean => !this.tokenizer.frame.includes(id);
    const hypothesis = this.encode(example.hypothesis);
    const references = example.references.map((text) => this.encode(text)).filter((ids) => ids.some(counts));
    if (!hypothesis.some(counts) || references.length === 0) return settled(0);
    // Every token is then its own best match, whatever the model.
    if (references.some((ids) => ids.join() === hypothesis.join())) return settled(100);
    const sequences = [hypothesis, ...references].map((ids, index) => ({ ids, shared: index > 0 }));
    return {
      sequences,
      finish(outputs) {
        const [own, ...others] = outputs.map((vectors, index) => ({
          vectors,
          counts: sequences[index]!.ids.map(counts),
        }));
        return [100 * Math.max(...others.map((other) => greedyF1(own!, other)))];
      },
    };
  }

  run(batch: readonly Sequence[]): Values[] {
    const sequences = batch.map(({ ids }) => ids);
    const words = this.parameters.wordsOf(sequences.flat());
    const all = this.frozen.call(
      sequences.map((ids) => ({ ids: ids.map(words.idOf) })),
      (_, packing) => ({
        feeds: [...this.encoder.feeds(sequences, packing), words.feed(packing.tokens)],
        realShare: packing.slotOfToken.length / packing.tokens,
      }),
      this.vectors,
    );
    let end = 0;
    return sequences.map(({ length }) => all.slice(end, (end += length * this.config.width)));
  }

  private encode(text: string): number[] {
    const { ids, cut } = this.tokenizer.encode(text);
    if (cut && !this.hasCut) {
      this.hasCut = true;
      this.report(`bertScore reads only ${this.tokenizer.maxLength} tokens of a text, and some have more`);
    }
    return ids;
  }
}

export async function openBertScore(
  files: ModelFiles,
  { signature, layer }: { signature: string; layer: number },
  { backend: load, report }: ScorerOptions,
): Promise<BatchingScorer> {
  // The model first: a wrong one should fail before an engine is downloaded.
  const config = { ...(await readEncoderConfig(files)), layers: layer };
  const tokenizer = await SentenceTokenizer.read(files, config);
  const weights = await readSafetensors(await weightFiles(files));
  const backend = await load();
  return new BatchingScorer(
    backend,
    signature,
    new BertScoreJudge(backend, config, weights, tokenizer, report),
  );
}
