import { USE_A_FOLDER } from '../../checkpoints/hub/client.ts';
import { withAdvice } from '../advice.ts';
import type { ScorerFamily } from '../scorer.ts';
import { identify, signatureOf } from './identify.ts';
import { locateEncoder } from './source.ts';

const ADVICE = USE_A_FOLDER.replace(/the model$/, 'bertScoreModel');

export const bertScoreFamily: ScorerFamily = {
  identify: (settings, report) => withAdvice(identify(settings, report), ADVICE),
  async open({ model, revision, layer }, options) {
    const { openBertScore } = await import('./judge.ts');
    const files = await locateEncoder(model, revision, options.report);
    const signature = signatureOf(model, revision, layer!);
    return withAdvice(openBertScore(files, { signature, layer: layer! }, options), ADVICE);
  },
};
