import type { ModelInput, ModelOutput } from '../../../domain/example.ts';
import { type ModelFamily, NO_TRAINING } from '../../family.ts';
import { named } from '../../named-family.ts';

function copyQuestion(input: ModelInput): ModelOutput {
  const { question } = input.cased ?? input;
  return { template: [`${question.replace(/[\s?]+$/u, '')} `, ...input.answerSlot, '.'], stopReason: 'end' };
}

/** The floor that needs no model: the question without its "?", then the answer. */
export const copyFamily: ModelFamily = {
  ...named('copy', { revision: '1', parameters: 0, defaults: NO_TRAINING }),
  open: () =>
    Promise.resolve({
      backend: null,
      startTraining: () => null,
      decode: (inputs) => inputs.map(copyQuestion),
      canWrite: () => true,
      save: () => Promise.resolve(),
    }),
};
