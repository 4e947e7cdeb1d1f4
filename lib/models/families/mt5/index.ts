// mT5 (Xue et al. 2021) has the layers of Flan-T5, and a vocabulary for 101 languages.
import type { Blueprint, PretrainedFamily } from '../../pretrained/blueprint.ts';
import { t5Config } from '../t5/config.ts';
import { t5Blueprint, t5Family } from '../t5/index.ts';

const mt5Config = t5Config.extend({
  feed_forward_proj: t5Config.shape.feed_forward_proj.unwrap().default('gated-gelu'),
});

export const mt5Family: PretrainedFamily = {
  modelType: 'mt5',
  titles: ['mT5'],
  shortNames: {
    'mt5-small': { id: 'google/mt5-small' },
    'mt5-base': { id: 'google/mt5-base' },
    'mt5-large': { id: 'google/mt5-large' },
  },
  namePattern: /\bmt5[^/]*$/i,
  // Its authors' rate for fine-tuning. It has learnt no task yet, not even to write a whole sentence.
  defaults: { ...t5Family.defaults, learningRate: 1e-3 },
  blueprint: mt5Config.transform((config): Blueprint => {
    // transformers 5 calls every mT5 tied, and scales the outputs of none.
    const blueprint = t5Blueprint({ ...config, tie_word_embeddings: true, scale_decoder_outputs: false });
    return {
      ...blueprint,
      sourcePrefix: '',
      exported: { ...blueprint.exported, className: 'MT5ForConditionalGeneration' },
    };
  }),
};
