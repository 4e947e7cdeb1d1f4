import type { Blueprint, PretrainedFamily } from '../../pretrained/blueprint.ts';
import { type T5Config, t5Config } from './config.ts';
import { t5 } from './t5.ts';

export function t5Blueprint(config: T5Config): Blueprint {
  const width = config.d_model;
  const attention = 4 * width * config.num_heads * config.d_kv;
  const layer = attention + (config.feed_forward_proj === 'relu' ? 2 : 3) * width * config.d_ff;
  const decoder = (config.num_decoder_layers ?? config.num_layers) * (layer + attention);
  const tables = (config.scale_decoder_outputs ?? config.tie_word_embeddings) ? 1 : 2;
  return {
    width,
    parameters: tables * config.vocab_size * width + config.num_layers * layer + decoder,
    embeddings: 'shared.weight',
    tied: config.tie_word_embeddings,
    sourcePrefix: 'question: ',
    dropoutKeys: ['dropout_rate'],
    exported: { className: 'T5ForConditionalGeneration', padId: 0, specialTokens: {} },
    tokens: { start: config.decoder_start_token_id, end: config.eos_token_id, forcesEnd: false },
    maxLength: Infinity,
    define: (parameters) => t5(config, parameters),
  };
}

export const t5Family: PretrainedFamily = {
  modelType: 't5',
  titles: ['T5', 'Flan-T5'],
  shortNames: {
    't5-small': {
      id: 'google-t5/t5-small',
      pinned: { commit: 'df1b051c49625cf57a3d0d8d3863ed4d13564fe4', parameters: 61e6 },
    },
    't5-base': {
      id: 'google-t5/t5-base',
      pinned: { commit: 'a9723ea7f1b39c1eae772870f3b547bf6ef7e6c1', parameters: 223e6 },
    },
    't5-large': { id: 'google-t5/t5-large' },
    't5-3b': { id: 'google-t5/t5-3b' },
    't5-11b': { id: 'google-t5/t5-11b' },
    'flan-t5-small': {
      id: 'google/flan-t5-small',
      pinned: { commit: '0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab', parameters: 77e6 },
    },
    'flan-t5-base': {
      id: 'google/flan-t5-base',
      pinned: { commit: '7bcac572ce56db69c1ea7c8af255c5d7c9672fc2', parameters: 248e6 },
    },
    'flan-t5-large': { id: 'google/flan-t5-large' },
    'flan-t5-xl': { id: 'google/flan-t5-xl' },
    'flan-t5-xxl': { id: 'google/flan-t5-xxl' },
  },
  defaults: { epochs: 10, batchSize: 32, learningRate: 1e-4, warmupSteps: 0, clipNorm: 5 },
  blueprint: t5Config.transform(t5Blueprint),
};
