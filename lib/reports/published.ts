import type { ScoreName } from '../metrics/descriptions.ts';

export const PAPER =
  'Montella et al. 2022, "Transfer Learning and Masked Generation for Answer Verbalization"';

export const PUBLISHED_CAVEAT =
  'Published figures are no like-for-like comparison: the paper caps outputs at 20 tokens and scores brackets ' +
  '(protocol "published"), and its baselines appear to be scored with the answer masked, on part of the test set.';

const DATASETS = ['vquanda', 'paraqa', 'vanilla'];

/** The paper's Table 3, with a figure for each of the datasets above. T5 and BART mask the answer. */
const SYSTEMS = new Map<string, Partial<Record<ScoreName, number[]>>>([
  ['rnn', { sentenceBleu: [15.43, 22.45, 16.66], meteor: [53.15, 58.41, 58.67] }],
  ['transformer', { sentenceBleu: [18.37, 23.61, 30.8], meteor: [56.83, 59.63, 62.16] }],
  ['akermi', { sentenceBleu: [22.7, 18.25, 18.3], meteor: [48.04, 44.27, 48.27] }],
  ['vogue', { sentenceBleu: [28.76, 32.05, 35.46], meteor: [67.21, 68.85, 65.04] }],
  ['t5-base', { sentenceBleu: [39.07, 30.62, 45.87], meteor: [67.7, 59.81, 67.15] }],
  ['bart-base', { sentenceBleu: [43.9, 35.57, 45.69], meteor: [71.92, 65.4, 66.71] }],
]);

export const PUBLISHED_MODELS = [...SYSTEMS.keys()];

export function publishedScore(model: string, dataset: string, metric: ScoreName): number | null {
  return SYSTEMS.get(model)?.[metric]?.[DATASETS.indexOf(dataset)] ?? null;
}

/** The paper's Table 7: the median SacreBLEU gain from the corrected VANiLLa test set, by training variant. */
export const PUBLISHED_CORRECTION_GAINS = { raw: 0.13, corrected: 0.81 };

/** The SacreBLEU gain from masking on each dataset: in Tables 4 to 6, and averaged over Figure 1's fractions. */
const MASKING_GAINS = {
  whole: { 't5-base': [23.01, 13.52, 4.34], 'bart-base': [21.56, 13.09, 3.25] },
  fractions: { 't5-base': [23.09, 13.81, 3.44], 'bart-base': [21.65, 13, 3.4] },
};

export type TrainedOn = keyof typeof MASKING_GAINS;

export function publishedMaskingGains(
  dataset: string,
  trainedOn: TrainedOn,
): [model: string, gain: number][] {
  const at = DATASETS.indexOf(dataset);
  return at < 0 ? [] : Object.entries(MASKING_GAINS[trainedOn]).map(([model, gains]) => [model, gains[at]!]);
}
