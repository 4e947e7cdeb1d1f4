import {
  type Blueprint,
  DECODER_DEFAULTS,
  decoderTokens,
  type PretrainedFamily,
} from '../../pretrained/blueprint.ts';
import { type Gpt2Config, gpt2Config } from './config.ts';
import { gpt2 } from './layers.ts';

export function gpt2Blueprint(config: Gpt2Config): Blueprint {
  const width = config.n_embd;
  const layer = 4 * width * width + 2 * width * (config.n_inner ?? 4 * width);
  const rows = (config.tie_word_embeddings ? 1 : 2) * config.vocab_size + config.n_positions;
  const tokens = decoderTokens(config);
  return {
    decoderOnly: true,
    width,
    parameters: rows * width + config.n_layer * layer,
    embeddings: 'transformer.wte.weight',
    tied: config.tie_word_embeddings,
    sourcePrefix: '',
    dropoutKeys: ['embd_pdrop', 'attn_pdrop', 'resid_pdrop'],
    exported: { className: 'GPT2LMHeadModel', padId: tokens.end, specialTokens: {} },
    tokens,
    maxLength: config.n_positions,
    define: (parameters) => gpt2(config, parameters),
  };
}

export const gpt2Family: PretrainedFamily = {
  modelType: 'gpt2',
  titles: ['GPT-2'],
  shortNames: {
    gpt2: {
      id: 'openai-community/gpt2',
      pinned: { commit: '607a30d783dfa663caf39e06633721c8d4cfcd7e', parameters: 124e6 },
    },
  },
  namePattern: /gpt2[^/]*$/i,
  defaults: DECODER_DEFAULTS,
  blueprint: gpt2Config.transform(gpt2Blueprint),
};
