import { z } from 'zod';
import { MODEL_METRIC_NAMES, type ModelMetricName } from '../metrics/model-metrics.ts';
import { METRIC_NAMES } from '../metrics/scores.ts';
import { flagIn, retype } from '../platform/retype.ts';
import { label } from '../platform/validation.ts';
import { DATASET_NAME_CHARACTERS, VERSION_HASH_DIGITS } from './dataset.ts';

/**
 * Each group of settings, with the stage that it belongs to. Two have none: a `preset` only stands for other
 * settings, and `added` ones ask for more scores of predictions that are made already.
 */
export const GROUPS = {
  training: ['source', 'recipe', 'both'],
  evaluation: ['test', 'decoding', 'scoring', 'both'],
} as const;

export type Stage = keyof typeof GROUPS;
export type Group = (typeof GROUPS)[Stage][number] | 'preset' | 'added';

/** Names that other tools give to something like a setting. */
export interface Counterpart {
  names: readonly string[];
  /** How our setting differs, to follow "it". */
  differs: string;
  /** Our value for one of theirs. Left out where there is none. */
  convert?: (value: unknown) => unknown;
}

export interface Setting {
  schema: z.ZodType;
  description: string;
  /** `recipe` settings reach a model's training, `decoding` its search, and `scoring` the metrics. */
  group: Group;
  /** A setting has a `default`, one for each protocol, or none because the cell's model or dataset gives it. */
  default?: string | number | boolean | null | readonly string[];
  /** What people are shown for null, where "none" would mislead. */
  nullIs?: string;
  presets?: { standard: unknown; published: unknown };
  defaultFrom?: 'model' | 'dataset';
  /**
   * What it adds to its stage's key. Left out, it adds its value unless that is the default, which is right for a
   * new setting: the keys of stored results stay as they are.
   */
  key?:
    | 'always'
    | 'never'
    | ((
        spec: Record<string, unknown>,
        data: Partial<Record<'train' | 'validation' | 'test', unknown>>,
      ) => object);
  /** `tunable` leaves the validation set and its scoring alone; `benchmark` decides what a score is a score on. */
  role?: 'tunable' | 'benchmark';
  /** In transformers, fairseq, Lightning and common configs. Case, dashes and underscores do not matter. */
  otherNames?: readonly (string | Counterpart)[];
}

/** Other tools' names for what we lack, which are spelt so like a setting that they would be taken for it. */
export const FALSE_FRIENDS = [
  'min_new_tokens',
  'mask',
  'mode',
  'eval_batch_size',
  'val_batch_size',
  'valid_batch_size',
  'validation_batch_size',
  'test_batch_size',
  'generation_batch_size',
];

const asItIs = (value: unknown): unknown => value;

function lessOne(value: unknown): unknown {
  const length = retype(z.number(), value);
  return typeof length === 'number' ? length - 1 : value;
}

const byFlag =
  (on: string, off: string) =>
  (value: unknown): unknown =>
    flagIn(value) === undefined ? value : flagIn(value) ? on : off;

const precisionFlag = (name: string): Counterpart => ({
  names: [name],
  differs: `takes the value ${name}, not true or false`,
  convert: byFlag(name, 'fp32'),
});

const PROMPT_CHARACTERS = 10_000;

const variant = z.enum(['raw', 'corrected', 'authors-corrected']);

/** The order is part of the keys, so an entry may be added anywhere, but none may move. */
const datasetName = label(DATASET_NAME_CHARACTERS + '@'.length + VERSION_HASH_DIGITS);

export const SETTINGS = {
  model: {
    schema: label(500),
    description:
      'A short name, a hub id, a folder under an allowed root, a baseline, `endpoint:NAME` or `uploaded:NAME`',
    group: 'source',
    // Its canonical name and its revision are in the key, as is the hash of a dataset.
    key: 'never',
    otherNames: [
      'model_name_or_path',
      'model_name',
      'model_id',
      'model_checkpoint',
      'model_path',
      'pretrained_model_name_or_path',
      'pretrained_model_name',
      'pretrained_model',
      'base_model',
      {
        names: ['arch', 'architecture', 'model_type', 'checkpoint', 'restore_file', 'finetune_from_model'],
        differs: 'takes a short name, a hub id or a folder',
      },
    ],
  },
  dataset: {
    schema: datasetName,
    description: 'The built-in or uploaded dataset to train on; NAME@HASH pins a version',
    group: 'source',
    key: 'never',
    role: 'benchmark',
    otherNames: [
      'dataset_name',
      'train_dataset',
      {
        names: ['data', 'data_dir', 'data_path', 'train_file', 'train_data'],
        differs: 'takes the name of a built-in or uploaded dataset, not a path',
      },
    ],
  },
  masking: {
    schema: z.enum(['answer', 'none', 'answer+entity', 'target']),
    description: 'What a placeholder stands for; `target` also shows the model the answer',
    group: 'source',
    default: 'answer',
    key: 'always',
  },
  case: {
    schema: z.enum(['lower', 'keep']),
    description: 'Whether the model reads and writes text in its own case',
    group: 'source',
    default: 'lower',
    otherNames: [
      'casing',
      {
        names: ['do_lower_case', 'lowercase'],
        differs: 'takes lower or keep, not true or false',
        convert: byFlag('lower', 'keep'),
      },
    ],
  },
  unmaskable: {
    schema: z.enum(['skip', 'train']),
    description: 'What becomes of a training sentence that does not hold its answer word for word',
    group: 'source',
    default: 'skip',
  },
  prompt: {
    schema: z.string().min(1).max(PROMPT_CHARACTERS).nullable(),
    description: 'How a row is put to the model: a template with `{question}` and `{answer}`',
    group: 'source',
    default: null,
    nullIs: "the model's",
    role: 'tunable',
    otherNames: ['prompt_template', 'doc_to_text', 'instruction'],
  },
  shots: {
    schema: z.int().min(0).max(100),
    description: 'How many training examples go before the prompt',
    group: 'source',
    default: 0,
    role: 'tunable',
    otherNames: ['num_fewshot', 'num_shots', 'n_shots', 'few_shot'],
  },
  trainFraction: {
    schema: z.number().gt(0).max(1),
    description: 'The share of the training set to use',
    group: 'source',
    default: 1,
    key: 'always',
    otherNames: [
      'train_frac',
      'data_fraction',
      { names: ['max_train_samples', 'limit_train_batches'], differs: 'is a share of the rows, not a count' },
    ],
  },
  trainVariant: {
    schema: variant,
    description: 'Whether hallucinated subjects are corrected in the training set',
    group: 'source',
    default: 'raw',
    key: ({ trainVariant, correctedNames }) => ({
      trainVariant,
      ...(trainVariant === 'corrected' && { correctedNames }),
    }),
    role: 'benchmark',
  },
  correctedNames: {
    schema: z.int().min(1).max(10_000),
    description: 'How many hallucinated subjects `corrected` replaces',
    group: 'both',
    default: 12,
    key: 'never',
  },
  validationFraction: {
    schema: z.number().min(0).lt(1),
    description: 'The share of training questions to hold out',
    group: 'source',
    default: 0,
    key: 'always',
    otherNames: [
      'validation_split',
      'val_split',
      'val_fraction',
      'val_ratio',
      'valid_ratio',
      {
        names: ['validation_split_percentage', 'val_size', 'validation_size'],
        differs: 'is a share from 0 to 1',
      },
    ],
  },
  evalEvery: {
    schema: z.int().min(1).max(10_000).nullable(),
    description: 'Score a curve point every so many epochs',
    group: 'source',
    default: null,
    key: ({ evalEvery: every }, { validation, test }) =>
      every === null ? {} : { curves: { every, ...(validation ? { validation } : { test }) } },
    otherNames: [
      'check_val_every_n_epoch',
      'validate_interval',
      {
        names: [
          'eval_steps',
          'eval_strategy',
          'evaluation_strategy',
          'eval_interval',
          'val_check_interval',
          'validate_interval_updates',
        ],
        differs: 'is a number of epochs, not of steps',
      },
    ],
  },
  keepBest: {
    schema: z.enum(['loss', ...METRIC_NAMES]).nullable(),
    description: 'Keep the epoch that is best by this on validation data, not the last',
    group: 'source',
    default: null,
    key: ({ keepBest }, { validation }) => (keepBest ? { keepBest, validation } : {}),
    role: 'tunable',
    otherNames: [
      {
        names: ['metric_for_best_model', 'load_best_model_at_end', 'best_checkpoint_metric', 'monitor'],
        differs: "takes loss or a metric's name",
      },
    ],
  },
  patience: {
    schema: z.int().min(1).max(10_000).nullable(),
    description: 'Stop after so many curve points without a gain in `keepBest`, or else in validation loss',
    group: 'source',
    default: null,
    key: ({ patience }, { validation }) => (patience ? { patience, validation } : {}),
    role: 'tunable',
    otherNames: ['early_stopping_patience', 'early_stop_patience'],
  },
  seed: {
    schema: z.int().min(0).max(2_147_483_647),
    description: "Decides the fraction's rows, the data order and dropout",
    group: 'recipe',
    default: 1234,
    key: 'always',
    otherNames: [
      'random_seed',
      'random_state',
      'manual_seed',
      'seed_everything',
      { names: ['data_seed'], differs: 'also decides dropout' },
    ],
  },
  epochs: {
    schema: z.int().min(0).max(10_000),
    description: '0 scores the model as it comes',
    group: 'recipe',
    defaultFrom: 'model',
    key: 'always',
    role: 'tunable',
    otherNames: [
      'num_train_epochs',
      'num_epochs',
      'n_epochs',
      'train_epochs',
      'max_epochs',
      'max_epoch',
      {
        names: ['max_steps', 'max_train_steps', 'num_train_steps', 'num_training_steps', 'max_update'],
        differs: 'counts passes over the data, not steps',
      },
    ],
  },
  batchSize: {
    schema: z.int().min(1).max(65_536),
    description: 'Examples in a step',
    group: 'recipe',
    defaultFrom: 'model',
    key: 'always',
    role: 'tunable',
    otherNames: [
      'train_batch_size',
      'bs',
      'bsz',
      {
        names: [
          'per_device_train_batch_size',
          'per_gpu_train_batch_size',
          'per_device_batch_size',
          'max_sentences',
        ],
        differs: 'is the whole batch of a step, not that of one device',
        convert: asItIs,
      },
      {
        names: ['gradient_accumulation_steps', 'accumulate_grad_batches', 'update_freq'],
        differs: 'is the whole batch of a step, so multiply it by the steps that you accumulate',
      },
    ],
  },
  learningRate: {
    schema: z.number().gt(0).max(1e6),
    description: 'The rate of Adam',
    group: 'recipe',
    defaultFrom: 'model',
    key: 'always',
    role: 'tunable',
    otherNames: ['lr', 'peak_lr', 'max_lr', 'base_lr', 'init_lr', 'initial_lr'],
  },
  warmupSteps: {
    schema: z.int().min(0).max(100_000_000),
    description: 'Steps over which the rate rises',
    group: 'recipe',
    defaultFrom: 'model',
    key: 'always',
    role: 'tunable',
    otherNames: [
      'num_warmup_steps',
      'warmup_updates',
      'lr_warmup_steps',
      {
        names: ['warmup_ratio', 'warmup_proportion', 'warmup_epochs'],
        differs: 'is a number of steps, not a share or a number of epochs',
      },
    ],
  },
  clipNorm: {
    schema: z.number().min(0).max(1e6),
    description: 'The largest gradient norm; 0 turns clipping off',
    group: 'recipe',
    defaultFrom: 'model',
    key: 'always',
    role: 'tunable',
    otherNames: [
      'max_grad_norm',
      'gradient_clip_val',
      'gradient_clipping',
      'gradient_clip',
      'grad_clip',
      'clip_grad',
      'clip_grad_norm',
      'max_norm',
    ],
  },
  weightDecay: {
    schema: z.number().min(0).max(1000).nullable(),
    description: 'Decoupled, as in AdamW',
    group: 'recipe',
    default: null,
    nullIs: "the model's",
    role: 'tunable',
    otherNames: ['wd', 'adam_weight_decay'],
  },
  schedule: {
    schema: z.enum(['constant', 'linear', 'cosine']).nullable(),
    description: 'How the rate goes on after the warm-up',
    group: 'recipe',
    default: null,
    nullIs: "the model's",
    role: 'tunable',
    otherNames: ['lr_scheduler_type', 'lr_scheduler', 'lr_schedule', 'scheduler'],
  },
  labelSmoothing: {
    schema: z.number().min(0).lt(1).nullable(),
    description: 'The share of each target that is spread over all tokens',
    group: 'recipe',
    default: null,
    nullIs: "the model's",
    role: 'tunable',
    otherNames: ['label_smoothing_factor'],
  },
  dropout: {
    schema: z.number().min(0).lt(1).nullable(),
    description: 'The share of activations dropped in training',
    group: 'recipe',
    default: null,
    nullIs: "the model's",
    role: 'tunable',
    otherNames: ['dropout_rate', 'dropout_prob', 'hidden_dropout_prob'],
  },
  adapter: {
    schema: z.enum(['none', 'lora']),
    description: '`lora` freezes the model and trains small matrices beside its own',
    group: 'recipe',
    default: 'none',
    role: 'tunable',
    otherNames: [
      { names: ['use_lora', 'use_peft'], differs: 'takes none or lora', convert: byFlag('lora', 'none') },
      { names: ['peft_type', 'finetuning_type'], differs: 'takes none or lora' },
    ],
  },
  loraRank: {
    schema: z.int().min(1).max(1024),
    description: 'The rank of those matrices',
    group: 'recipe',
    default: 8,
    key: ({ adapter, loraRank }) => (adapter === 'lora' ? { loraRank } : {}),
    role: 'tunable',
    otherNames: ['lora_r', 'lora_dim'],
  },
  outputVocabulary: {
    schema: z.enum(['full', 'training']),
    description: '`training` limits the output layer to the tokens of the training examples',
    group: 'recipe',
    default: 'full',
    key: 'always',
    role: 'tunable',
  },
  precision: {
    schema: z.enum(['fp32', 'tf32', 'bf16']),
    description: 'The arithmetic of matrix products',
    group: 'recipe',
    default: 'fp32',
    key: 'always',
    role: 'tunable',
    otherNames: [
      precisionFlag('bf16'),
      precisionFlag('tf32'),
      {
        names: ['fp16', 'memory_efficient_fp16', 'amp', 'use_amp', 'mixed_precision', 'dtype', 'torch_dtype'],
        differs: 'takes fp32, tf32 or bf16; there is no fp16',
      },
    ],
  },
  wordVectors: {
    schema: label(500).nullable(),
    description: 'For `vogue`: the absolute path of a GloVe or word2vec text file under an allowed root',
    group: 'source',
    default: null,
    // The file's content is in the model's revision.
    key: 'never',
    otherNames: ['encoder_embed_path', 'glove_path'],
  },
  testDataset: {
    schema: datasetName,
    description: 'The dataset to test on, or NAME@HASH',
    group: 'test',
    defaultFrom: 'dataset',
    key: 'never',
    role: 'benchmark',
    otherNames: [
      'test_dataset_name',
      {
        names: ['test_file', 'test_data'],
        differs: 'takes the name of a built-in or uploaded dataset, not a path',
      },
    ],
  },
  testVariant: {
    schema: variant,
    description: 'Whether hallucinated subjects are corrected in the test set',
    group: 'test',
    default: 'raw',
    // The names to correct are found in the training split of the dataset under test.
    key: ({ testVariant, correctedNames: names }, { train }) => ({
      testVariant,
      ...(testVariant === 'corrected' && { correction: { names, train } }),
    }),
    role: 'benchmark',
  },
  testLimit: {
    schema: z.int().min(1).max(1_000_000_000).nullable(),
    description: 'Test on the first so many rows',
    group: 'test',
    default: null,
    nullIs: 'all',
    key: 'always',
    role: 'benchmark',
    otherNames: [
      'max_predict_samples',
      'max_test_samples',
      { names: ['max_eval_samples', 'limit_test_batches'], differs: 'counts rows of the test set' },
    ],
  },
  beams: {
    schema: z.int().min(1).max(32),
    description: '1 decodes greedily',
    group: 'decoding',
    default: 1,
    key: ({ beams, maxNewTokens }) => ({ beams, maxNewTokens }),
    role: 'tunable',
    otherNames: ['num_beams', 'generation_num_beams', 'beam', 'beam_size', 'beam_width'],
  },
  scoreOn: {
    schema: z.enum(['sentence', 'template']),
    description: '`template` masks the answer on both sides',
    group: 'scoring',
    default: 'sentence',
    key: 'always',
    role: 'benchmark',
  },
  scoreCase: {
    schema: z.enum(['ignore', 'match']),
    description: '`match` counts a word in the wrong case as wrong',
    group: 'scoring',
    default: 'ignore',
    role: 'benchmark',
    otherNames: [
      {
        names: ['case_sensitive'],
        differs: 'takes ignore or match, not true or false',
        convert: byFlag('match', 'ignore'),
      },
    ],
  },
  protocol: {
    schema: z.enum(['standard', 'published']),
    description: 'Presets the five settings below',
    group: 'preset',
    default: 'standard',
    role: 'benchmark',
  },
  maxNewTokens: {
    schema: z.int().min(1).max(1000),
    description: 'The most tokens in an output',
    group: 'decoding',
    presets: { standard: 512, published: 19 },
    // It joins beside `beams`.
    key: 'never',
    otherNames: [
      'max_output_tokens',
      {
        names: ['max_length', 'generation_max_length', 'max_target_length', 'val_max_target_length'],
        differs: 'caps only the output and does not count the start token, so a length of 20 is 19',
        convert: lessOne,
      },
      { names: ['max_len_b'], differs: "is a fixed cap, whatever the source's length", convert: asItIs },
      {
        names: ['max_len', 'max_len_a', 'max_output_length'],
        differs: 'is a fixed cap on the new tokens of an output',
      },
      {
        names: ['max_tokens'],
        differs: "caps an output; for fairseq's size of a batch there is batchSize, in examples",
      },
    ],
  },
  brackets: {
    schema: z.enum(['strip', 'keep']),
    description: 'Whether the brackets round the answer are scored',
    group: 'scoring',
    presets: { standard: 'strip', published: 'keep' },
    key: 'always',
    role: 'benchmark',
  },
  references: {
    schema: z.enum(['all', 'first']),
    description: 'Which references of a question are scored against',
    group: 'scoring',
    presets: { standard: 'all', published: 'first' },
    key: 'always',
    role: 'benchmark',
  },
  answerFrom: {
    schema: z.enum(['first', 'last']),
    description: 'The reference that the raw answer is taken from',
    group: 'scoring',
    presets: { standard: 'first', published: 'last' },
    key: 'always',
    role: 'benchmark',
  },
  chrfWordOrder: {
    schema: z.int().min(0).max(6),
    description: '2 is chrF++, 0 is plain chrF',
    group: 'scoring',
    presets: { standard: 2, published: 0 },
    key: 'always',
    role: 'benchmark',
    otherNames: ['word_order'],
  },
  metrics: {
    schema: z
      .array(z.enum(MODEL_METRIC_NAMES))
      .max(100)
      .overwrite((names) => MODEL_METRIC_NAMES.filter((name) => names.includes(name))),
    description: 'Scores beyond the five that every cell has',
    group: 'added',
    default: [] as ModelMetricName[],
  },
  bertScoreModel: {
    schema: label(500),
    description: 'The encoder of `bertScore`: a hub id, or a folder under an allowed root',
    group: 'added',
    default: 'roberta-large',
  },
  bertScoreLayer: {
    schema: z.int().min(0).max(1000).nullable(),
    description: 'The layer of that encoder that is compared',
    group: 'added',
    default: null,
    nullIs: "bert-score's",
  },
} as const satisfies Record<string, Setting>;
