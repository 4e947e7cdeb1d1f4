import type { ScorerFamily } from '../scorer.ts';
import { identify, signatureOf } from './identify.ts';
import { locateEncoder } from './source.ts';

export const bertScoreFamily: ScorerFamily = {
  identify,
  async open({ model, revision, layer }, options) {
    const { openBertScore } = await import('./judge.ts');
    const files = await locateEncoder(model, revision, options.report);
    return openBertScore(files, { signature: signatureOf(model, revision, layer!), layer: layer! }, options);
  },
};
