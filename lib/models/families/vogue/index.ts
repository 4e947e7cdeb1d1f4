import type { Spec, Objection } from '../../../domain/spec.ts';
import { InvalidInputError } from '../../../platform/errors.ts';
import type { OpenOptions, RowFields, ModelFamily } from '../../family.ts';
import { checkWordVectors, readWordVectors, type WordVectors } from '../../from-scratch/word-vectors.ts';
import { named, needsTraining } from '../../named-family.ts';
import { SIZE } from './size.ts';

const REVISION = '1';

function needsLogicalForms(spec: Spec, fields: RowFields): Objection[] {
  const splits = [
    ['train', 'dataset'],
    ['validation', 'dataset'],
    ['test', 'testDataset'],
  ] as const;
  return splits
    .filter(([split]) => fields[split] && !fields[split].has('query'))
    .filter(([split]) => !(fields[split]?.has('subject') && fields[split].has('relation')))
    .map(([split, setting]) => ({
      setting: spec[setting] === spec.dataset ? 'dataset' : setting,
      message:
        'vogue reads a logical form, which comes from a query column or from subject and relation columns, and ' +
        `the ${split} split of "${spec[setting]}" has neither`,
    }));
}

function needsLowerCase(spec: Spec): Objection[] {
  if (spec.case === 'lower') return [];
  return [
    {
      setting: 'case',
      message: 'vogue takes names from a lower-cased logical form, so it cannot keep the case',
    },
  ];
}

async function wordVectorsFor({
  recipe,
  revision,
  weightsFolder,
}: OpenOptions): Promise<WordVectors | undefined> {
  if (!recipe.wordVectors || weightsFolder) return undefined;
  const { file, hash } = await checkWordVectors(recipe.wordVectors, SIZE.width);
  if (revision === `${REVISION}+${hash}`) return (words) => readWordVectors(file, SIZE.width, words);
  throw new InvalidInputError(
    `${recipe.wordVectors} has changed since the sweep was submitted; submit it again`,
  );
}

/** Kacupaj et al. (2021), "VOGUE: Answer Verbalization through Multi-Task Learning". */
export const vogueFamily: ModelFamily = {
  ...named('vogue', {
    revision: REVISION,
    parameters: 8e6,
    // The rate is the peak of Noam's schedule, (width · warm-up)^-0.5.
    defaults: { epochs: 100, batchSize: 256, learningRate: 9.13e-4, warmupSteps: 4000, clipNorm: 5 },
  }),
  objections: (spec, fields) => [
    ...needsTraining(spec),
    ...needsLowerCase(spec),
    ...needsLogicalForms(spec, fields),
  ],
  revisionWith: async (path) => `${REVISION}+${(await checkWordVectors(path, SIZE.width)).hash}`,
  open: async (options) => (await import('./network.ts')).openVogue(options, await wordVectorsFor(options)),
};
