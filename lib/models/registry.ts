import { akermiFamily } from './families/akermi/index.ts';
import { bartFamily } from './families/bart/index.ts';
import { copyFamily } from './families/copy/index.ts';
import { gpt2Family } from './families/gpt2/index.ts';
import { llamaFamily, qwen2Family, qwen3Family } from './families/llama/index.ts';
import { mt5Family } from './families/mt5/index.ts';
import { rnnFamily } from './families/rnn/index.ts';
import { t5Family } from './families/t5/index.ts';
import { transformerFamily } from './families/transformer/index.ts';
import { vogueFamily } from './families/vogue/index.ts';
import type { ModelFamily } from './family.ts';
import type { PretrainedFamily } from './pretrained/blueprint.ts';

/** Those that are one model, under one name. */
export const NAMED_FAMILIES: ModelFamily[] = [
  copyFamily,
  rnnFamily,
  transformerFamily,
  vogueFamily,
  akermiFamily,
];

/** The first lends its defaults to a model that can be neither reached nor told by its name. */
export const PRETRAINED_FAMILIES: PretrainedFamily[] = [
  t5Family,
  mt5Family,
  bartFamily,
  gpt2Family,
  llamaFamily,
  qwen2Family,
  qwen3Family,
];
