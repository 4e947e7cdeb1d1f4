import { hubFiles } from '../../checkpoints/files.ts';
import { withAdvice } from '../advice.ts';
import type { ScorerFamily } from '../scorer.ts';

export const ENTAILMENT_MODEL = {
  model: 'facebook/bart-large-mnli',
  revision: 'd7645e127eaf1aefc7862fd59a17a5aa8558b8ce',
  parameters: 407e6,
};

const signatureOf = ({ model, revision }: { model: string; revision: string }): string =>
  `model:${model}|rev:${revision}|refs:best`;

export const entailmentFamily: ScorerFamily = {
  identify: async () => ({
    metric: 'entailment',
    ...ENTAILMENT_MODEL,
    signature: signatureOf(ENTAILMENT_MODEL),
  }),
  async open({ model, revision }, options) {
    const { openEntailment } = await import('./judge.ts');
    const files = hubFiles(model, revision, options.report);
    const advice = `entailment needs its commit ${revision} in the cache that HF_HOME names`;
    return withAdvice(openEntailment(files, signatureOf({ model, revision }), options), advice);
  },
};
