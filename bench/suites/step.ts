// Where a step's time and memory go.
import type { Recipe } from '../../lib/domain/spec.ts';
import { alternate, Contestant } from '../contestant.ts';
import { type BenchOptions, type Figure, figure, peakOf, secondsOf, type Suite } from '../figures.ts';
import { batchesOf, loadModel, testItems, trainingExamples } from '../workload.ts';
import { fineTuned } from './decoding.ts';
import { loraWorkload } from './language.ts';

async function profileOf(
  label: string,
  options: BenchOptions,
  [warmUp, ...requests]: object[],
  recipe: Partial<Recipe> = {},
): Promise<Figure[]> {
  const ours = Contestant.ours('profile', options, { model: options.model, recipe });
  const answers = await alternate<'ours', Record<string, number>>({ ours }, requests.length, (_, round) =>
    round === 'warm-up' ? warmUp : requests[round],
  );
  const shares = answers.ours.map(({ result }) => {
    const total = Object.values(result).reduce((sum, time) => sum + time, 0);
    return new Map(Object.entries(result).map(([op, time]) => [op, (100 * time) / total]));
  });
  return [...shares[0]!.keys()]
    .map((op) =>
      figure(
        `${label}: ${op}`,
        '%',
        shares.map((share) => share.get(op)!),
      ),
    )
    .filter(({ median }) => median >= 1)
    .sort((a, b) => b.median - a.median);
}

export const profile: Suite = async (options) => {
  const { model, rounds = 3 } = options;
  const { encoder, recipe } = await loadModel(model);
  const batches = batchesOf(encoder.pairs(await trainingExamples('answer')), recipe, rounds + 1);
  const sources = encoder.sources((await testItems('answer')).map(({ input }) => input));
  const steps = batches.map((pairs) => ({ pairs }));
  const decodings = [{ sources: sources.slice(0, 2) }, { sources }];
  return [
    ...(await profileOf(`${model}, a step`, options, steps)),
    ...(await profileOf(`${model}, decoding`, { ...options, model: await fineTuned(options) }, decodings)),
  ];
};

export const loraProfile: Suite = async (options) => {
  const { languageModel: model, rounds = 3 } = options;
  const { recipe, batches } = await loraWorkload(options, rounds + 1);
  const steps = batches.map((pairs) => ({ pairs }));
  return profileOf(`${model}, a LoRA step`, { ...options, model }, steps, recipe);
};

export const overhead: Suite = async (options) => {
  const steps = 50;
  const { ours } = await alternate(
    { ours: Contestant.ours('overhead', options) },
    options.rounds ?? 7,
    () => steps,
  );
  const milliseconds = secondsOf(ours).map((seconds) => (1000 * seconds) / steps);
  return [figure('a step of a 12+12-layer T5 of width 8', 'ms', milliseconds)];
};

export const memory: Suite = async (options) => {
  const { model, rounds = 5 } = options;
  const steps = 40;
  const contestants = { ours: Contestant.ours('longRun', options, { model }) };
  const { ours } = await alternate<'ours', number>(contestants, rounds, (_, round) =>
    round === 'warm-up' ? 1 : steps,
  );
  return [
    ...ours.map(({ result }, round) =>
      figure(`${model}: resident after ${(round + 1) * steps} steps and a checkpoint`, 'GB', [result / 1e9]),
    ),
    peakOf(`${model}: peak memory`, ours),
  ];
};
