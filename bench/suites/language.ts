// A decoder-only model, fine-tuned with LoRA and prompted. Both sides get the same ids.
import { engineCompiles } from '../../lib/engine/runtime/engines.ts';
import { LORA_ALPHA, loraLearningRate } from '../../lib/models/pretrained/adapter.ts';
import type { Pair } from '../../lib/models/seq2seq/objective.ts';
import { alternate, Contestant } from '../contestant.ts';
import { type BenchOptions, figure, peakOf, ratios, secondsOf, type Suite } from '../figures.ts';
import { batchesOf, loadModel, type Model, promptEncoder, testItems, trainingExamples } from '../workload.ts';

/** Above the longest masked VQuAnDa target. */
const CAP = 64;
const SHOTS = 3;
const PEER_BATCH = 32;

async function loadLanguageModel({ languageModel }: BenchOptions): Promise<Model> {
  const model = await loadModel(languageModel);
  if (!model.checkpoint.blueprint.decoderOnly)
    throw new Error(`${languageModel} is not a decoder-only model`);
  return model;
}

/** The first batches of a LoRA run, and that run's recipe. */
export async function loraWorkload(
  options: BenchOptions,
  steps: number,
): Promise<Model & { batches: Pair[][] }> {
  const model = await loadLanguageModel(options);
  const { rows = options.rehearsal ? 2 : Infinity } = options;
  const recipe = {
    ...model.recipe,
    adapter: 'lora' as const,
    precision: options.precision,
    learningRate: loraLearningRate(model.recipe.learningRate),
    batchSize: Math.min(rows, model.recipe.batchSize),
  };
  const examples = await trainingExamples('answer');
  const pairs = (await promptEncoder(model.checkpoint, 0)).pairs(examples);
  return { ...model, recipe, batches: batchesOf(pairs, recipe, steps) };
}

export const lora: Suite = async (options) => {
  const { languageModel: model, rounds = 5 } = options;
  const stepsARound = options.device === 'cuda' ? 25 : 1;
  const { folder, recipe, batches } = await loraWorkload(options, (rounds + 1) * stepsARound);
  const { loraRank: rank, learningRate: rate, clipNorm: clip, batchSize } = recipe;
  const { ours, peft } = await alternate(
    {
      ours: Contestant.ours('training', options, { model, recipe }),
      peft: Contestant.python('training', options, {
        folder,
        rate,
        clip,
        lora: { r: rank, lora_alpha: LORA_ALPHA },
      }),
    },
    rounds,
    (_, round) => {
      const first = (round === 'warm-up' ? rounds : round) * stepsARound;
      return batches.slice(first, first + stepsARound);
    },
  );
  const seconds = secondsOf(ours);
  return [
    figure(
      `${model}: one LoRA step, of rank ${rank} on ${batchSize} rows`,
      's',
      seconds.map((ofRound) => ofRound / stepsARound),
    ),
    peakOf(`${model}: peak memory`, ours),
    figure(`${model}: against stock transformers with peft`, '×', ratios(secondsOf(peft), seconds)),
    peakOf(`${model}: its peak memory`, peft),
  ];
};

export const prompted: Suite = async (options) => {
  const { languageModel: model, rounds = 1, rows = options.rehearsal ? 3 : null } = options;
  const { folder, checkpoint } = await loadLanguageModel(options);
  const encoder = await promptEncoder(checkpoint, SHOTS);
  const sources = encoder.sources((await testItems('answer', rows)).map(({ input }) => input));
  const { tokenizer } = checkpoint;
  const limits = { cap: options.rehearsal ? 4 : CAP, stops: tokenizer.stopIds() };
  // All of them where their shapes have to be compiled.
  const warmUp = (name: string): number[][] =>
    name === 'ours' && engineCompiles(options.engine) ? sources : sources.slice(0, 1);
  const { ours, generate } = await alternate<'ours' | 'generate', number[][]>(
    {
      ours: Contestant.ours('decoding', options, { model, ...limits }),
      generate: Contestant.python('generation', options, {
        folder,
        tokens: tokenizer.size,
        batch: PEER_BATCH,
        by_length: true,
        ...limits,
      }),
    },
    rounds,
    (name, round) => (round === 'warm-up' ? warmUp(name) : sources),
  );
  const outputs = ours[0]!.result;
  const equal = generate[0]!.result.filter((ids, row) => ids.join() === outputs[row]!.join());
  const lengths = (all: number[][]): number[] => all.map(({ length }) => length);
  return [
    figure(
      `${model}: greedy decoding of ${sources.length} questions with ${SHOTS} shots`,
      's',
      secondsOf(ours),
    ),
    figure(`${model}: tokens of a prompt`, '', lengths(sources)),
    figure(`${model}: tokens of an output`, '', lengths(outputs)),
    peakOf(`${model}: peak memory`, ours),
    figure(
      `${model}: against generate, batches of ${PEER_BATCH} sorted by length`,
      '×',
      ratios(secondsOf(generate), secondsOf(ours)),
    ),
    peakOf(`${model}: its peak memory`, generate),
    figure(`${model}: outputs whose ids equal generate's`, '', [equal.length]),
  ];
};
