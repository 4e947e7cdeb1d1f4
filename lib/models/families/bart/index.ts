import type { Blueprint, PretrainedFamily } from '../../pretrained/blueprint.ts';
import { bart } from './bart.ts';
import { type BartConfig, bartConfig } from './config.ts';

function blueprintOf(config: BartConfig): Blueprint {
  const width = config.d_model;
  const layer = 4 * width * width + 2 * width * config.encoder_ffn_dim;
  const decoder = config.decoder_layers * (layer + 4 * width * width);
  const { decoder_start_token_id: start, bos_token_id: opening, eos_token_id: end } = config;
  return {
    width,
    parameters: config.vocab_size * width + config.encoder_layers * layer + decoder,
    embeddings: 'model.shared.weight',
    tied: config.tie_word_embeddings,
    sourcePrefix: '',
    dropoutKeys: ['dropout', 'attention_dropout', 'activation_dropout'],
    exported: { className: 'BartForConditionalGeneration', padId: 1, specialTokens: { bos_token: '<s>' } },
    tokens: { start, opening, end, forcesEnd: true },
    maxLength: config.max_position_embeddings,
    define: (parameters) => bart(config, parameters),
  };
}

export const bartFamily: PretrainedFamily = {
  modelType: 'bart',
  titles: ['BART'],
  shortNames: {
    'bart-base': {
      id: 'facebook/bart-base',
      pinned: { commit: 'aadd2ab0ae0c8268c7c9693540e9904811f36177', parameters: 139e6 },
    },
    'bart-large': { id: 'facebook/bart-large' },
  },
  namePattern: /bart[^/]*$/i,
  // It diverges at T5's rate.
  defaults: { epochs: 10, batchSize: 32, learningRate: 1e-5, warmupSteps: 0, clipNorm: 5 },
  blueprint: bartConfig.transform(blueprintOf),
};
