import { expect, it } from 'vitest';
import { FALSE_FRIENDS } from '../../lib/domain/settings.ts';
import { SETTING_NAMES, settingOf } from '../../lib/domain/spec.ts';
import { parseSweep } from '../../lib/domain/sweep.ts';
import { folded } from '../../lib/platform/guess.ts';

const base = { model: 'copy', dataset: 'sample' };
const keysOf = (names: string[]) => Object.fromEntries(names.map((name) => [name, 1]));

function refusalsOf(sweep): string[] {
  try {
    parseSweep({ base, ...sweep });
    return [];
  } catch (error) {
    return error.errors.map(({ detail }) => detail);
  }
}

const guessesFor = (names: string[]) =>
  refusalsOf({ grid: keysOf(names) }).map((detail) => /did you mean "(\w+)"/.exec(detail)?.[1]);

it('names our setting for each name of another tool, all at once', () => {
  const meant = {
    lr: 'learningRate',
    num_train_epochs: 'epochs',
    num_train_epoch: 'epochs',
    per_device_train_batch_size: 'batchSize',
    max_grad_norm: 'clipNorm',
    model_name_or_path: 'model',
    generation_num_beams: 'beams',
    '--warmup-updates': 'warmupSteps',
    'max-epoch': 'epochs',
    'optimization.clip_norm': 'clipNorm',
    'trainer.gradient_clip_val': 'clipNorm',
    check_val_every_n_epoch: 'evalEvery',
    label_smoothing_factor: 'labelSmoothing',
    lr_scheduler_type: 'schedule',
    dropout_rate: 'dropout',
    metric_for_best_model: 'keepBest',
    early_stopping_patience: 'patience',
    do_lower_case: 'case',
  };
  expect(guessesFor(Object.keys(meant))).toEqual(Object.values(meant));
});

it.each(['_', '-'])('knows our own names with %j between their words', (mark) => {
  const spelt = (name: string) => name.replaceAll(/[A-Z]/g, (letter) => mark + letter.toLowerCase());
  const names = SETTING_NAMES.filter((name) => spelt(name) !== name);
  expect(guessesFor(names.map(spelt))).toEqual(names);
});

it('makes no guess for what we lack', () => {
  const lacking = `optim optimizer adam_beta1 adam_epsilon
    per_device_eval_batch_size eval.batch_size save_steps logging_steps output_dir max_source_length source_prefix
    do_train do_sample top_k top_p temperature length_penalty min_length min_new_tokens num_beam_groups early_stopping
    no_repeat_ngram_size min_epochs min_lr min-len lenpen nbest criterion task mask num_heads num_layers
    hidden_size momentum devices strategy max_time validation_file dataset_config_name warmup-init-lr beta`.split(
    /\s+/,
  );
  expect(refusalsOf({ grid: keysOf(lacking) })).toEqual(
    lacking.map((name) => `unknown key "${name}"; there is no such setting`),
  );
});

it.each([
  ['max_length', /"maxNewTokens"\? It .*20 is 19/],
  ['bf16', /"precision"\? It takes the value bf16/],
  ['fp16', /"precision"\? It .*no fp16/],
  ['per_device_train_batch_size', /"batchSize"\? It is the whole batch/],
  ['warmup_ratio', /"warmupSteps"\? It is a number of steps/],
])('says how %s differs from our setting', (name, words) => {
  expect(refusalsOf({ grid: keysOf([name]) })).toEqual([expect.stringMatching(words)]);
});

it('gives the hint wherever a setting may stand, and at the top', () => {
  const lr = { lr: 1 };
  const sweep = {
    base: { ...base, ...lr },
    exclude: [lr],
    overrides: [{ when: lr, set: lr }],
    ...lr,
    method: 1,
  };
  const hint = 'unknown key "lr"; did you mean "learningRate"?';
  expect(refusalsOf(sweep)).toEqual([
    ...Array(4).fill(hint),
    `${hint} It belongs under base or grid`,
    'unknown key "method"',
  ]);
});

it('gives no name two meanings', () => {
  const others = SETTING_NAMES.flatMap((name) => settingOf(name).otherNames ?? []).flatMap((other) =>
    typeof other === 'string' ? other : other.names,
  );
  const all = [...SETTING_NAMES, ...FALSE_FRIENDS, ...others].map(folded);
  expect(all.filter((name, at) => all.indexOf(name) !== at)).toEqual([]);
});
