import { type ModelFamily, NO_TRAINING } from '../../family.ts';
import { named } from '../../named-family.ts';

/** Akermi, Heinecke and Herledan (2020): rules, GPT-2 and BERT, with nothing trained. */
export const akermiFamily: ModelFamily = {
  ...named('akermi', { revision: '1', parameters: 234e6, defaults: NO_TRAINING }),
  objections: (spec) =>
    spec.case === 'keep'
      ? [{ setting: 'case', message: "akermi's rules write only lower case, so it cannot keep the case" }]
      : [],
  open: async (options) => (await import('./open.ts')).openAkermi(options),
};
