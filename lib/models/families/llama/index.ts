import {
  type Blueprint,
  DECODER_DEFAULTS,
  decoderTokens,
  type PretrainedFamily,
} from '../../pretrained/blueprint.ts';
import { type LlamaConfig, llamaConfig, type Variant } from './config.ts';
import { llama } from './llama.ts';

function blueprintOf(config: LlamaConfig, variant: Variant): Blueprint {
  const width = config.hidden_size;
  const heads = config.num_attention_heads + config.num_key_value_heads;
  const layer = width * (2 * heads * config.head_dim + 3 * config.intermediate_size);
  const tables = config.tie_word_embeddings ? 1 : 2;
  const tokens = decoderTokens(config);
  return {
    decoderOnly: true,
    width,
    parameters: tables * config.vocab_size * width + config.num_hidden_layers * layer,
    embeddings: 'model.embed_tokens.weight',
    tied: config.tie_word_embeddings,
    sourcePrefix: '',
    dropoutKeys: ['attention_dropout'],
    exported: { className: variant.className, padId: tokens.end, specialTokens: {} },
    tokens,
    maxLength: config.max_position_embeddings,
    define: (parameters) => llama(config, variant, parameters),
  };
}

function member(variant: Variant): Pick<PretrainedFamily, 'defaults' | 'blueprint'> {
  return {
    defaults: DECODER_DEFAULTS,
    blueprint: llamaConfig(variant).transform((config) => blueprintOf(config, variant)),
  };
}

export const llamaFamily: PretrainedFamily = {
  modelType: 'llama',
  titles: ['Llama'],
  shortNames: {
    'smollm2-135m-instruct': {
      id: 'HuggingFaceTB/SmolLM2-135M-Instruct',
      pinned: { commit: '12fd25f77366fa6b3b4b768ec3050bf629380bac', parameters: 135e6 },
    },
  },
  namePattern: /(llama|smollm)[^/]*$/i,
  ...member({
    className: 'LlamaForCausalLM',
    defaults: { max_position_embeddings: 2048, bos_token_id: 1, eos_token_id: 2 },
  }),
};

const QWEN_DEFAULTS = { max_position_embeddings: 32_768, num_key_value_heads: 32 };

export const qwen2Family: PretrainedFamily = {
  modelType: 'qwen2',
  titles: ['Qwen2'],
  shortNames: {},
  namePattern: /qwen2[^/]*$/i,
  ...member({
    className: 'Qwen2ForCausalLM',
    defaults: QWEN_DEFAULTS,
    fixed: { attention_bias: true, mlp_bias: false },
    plainOutput: true,
  }),
};

export const qwen3Family: PretrainedFamily = {
  modelType: 'qwen3',
  titles: ['Qwen3'],
  shortNames: {},
  namePattern: /qwen3[^/]*$/i,
  ...member({
    className: 'Qwen3ForCausalLM',
    defaults: { ...QWEN_DEFAULTS, head_dim: 128 },
    fixed: { mlp_bias: false },
    normalizesHeads: true,
  }),
};
