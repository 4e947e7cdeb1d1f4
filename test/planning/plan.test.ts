import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { builtinVersion } from '../../lib/datasets/builtin.ts';
import { SETTING_NAMES } from '../../lib/domain/spec.ts';
import { parseSweep } from '../../lib/domain/sweep.ts';
import { checkSweep } from '../../lib/planning/check.ts';
import { evaluationKey, trainingKey } from '../../lib/planning/keys.ts';
import { planSweep } from '../../lib/planning/plan.ts';

const catalog = {
  versions: new Map(
    ['vanilla', 'vanilla-sample', 'vquanda', 'sample'].map((name) => [name, builtinVersion(name)]),
  ),
  statistics: new Map(),
  uploads: [],
};
const plan = (sweep) => planSweep(parseSweep(sweep), catalog);
const cell = async (settings = {}) =>
  (await plan({ base: { model: 'copy', dataset: 'vanilla', ...settings } })).experiments[0];

const TRAINING_CHANGES = {
  dataset: 'vquanda',
  masking: 'none',
  trainFraction: 0.5,
  trainVariant: 'corrected',
  validationFraction: 0.1,
  evalEvery: 2,
  seed: 1,
  epochs: 3,
  batchSize: 8,
  learningRate: 0.5,
  warmupSteps: 5,
  clipNorm: 2,
  outputVocabulary: 'training',
  precision: 'bf16',
};
/** Apart from the settings of the first release, whose key is pinned below. */
const LATER_TRAINING_CHANGES = {
  case: 'keep',
  unmaskable: 'train',
  weightDecay: 0,
  schedule: 'cosine',
  labelSmoothing: 0,
  dropout: 0,
};
/** Of a checkpoint with an adapter. */
const CHECKPOINT_CHANGES = { prompt: '{question}', shots: 2, adapter: 'none', loraRank: 4 };
const VALIDATED_CHANGES = { keepBest: 'loss', patience: 2 };
const EVALUATION_CHANGES = {
  testDataset: 'vquanda',
  testVariant: 'corrected',
  testLimit: 5,
  beams: 4,
  scoreOn: 'template',
  protocol: 'published',
  maxNewTokens: 7,
  brackets: 'keep',
  references: 'first',
  answerFrom: 'last',
  chrfWordOrder: 0,
};
const LATER_EVALUATION_CHANGES = { scoreCase: 'match' };

describe('keys', () => {
  it('has a case below for every setting', () => {
    const covered = [
      'model',
      'correctedNames',
      'wordVectors',
      ...Object.keys(CHECKPOINT_CHANGES),
      ...Object.keys({ ...TRAINING_CHANGES, ...EVALUATION_CHANGES }),
      ...Object.keys({ ...LATER_TRAINING_CHANGES, ...VALIDATED_CHANGES, ...LATER_EVALUATION_CHANGES }),
    ];
    expect(covered.toSorted()).toEqual(SETTING_NAMES.toSorted());
  });

  it.each(Object.entries({ ...TRAINING_CHANGES, ...LATER_TRAINING_CHANGES }))(
    '%s changes the training',
    async (name, value) => {
      const [plain, changed] = [await cell(), await cell({ [name]: value })];
      expect(changed.training.key).not.toBe(plain.training.key);
      expect(changed.evaluation.key).not.toBe(plain.evaluation.key);
    },
  );

  it.each(Object.entries(CHECKPOINT_CHANGES))("%s changes a checkpoint's training", async (name, value) => {
    const adapted = { model: 't5-small', adapter: 'lora', learningRate: 0.001 };
    const [plain, changed] = [await cell(adapted), await cell({ ...adapted, [name]: value })];
    expect(changed.training.key).not.toBe(plain.training.key);
  });

  it.each(Object.entries(VALIDATED_CHANGES))('%s changes a validated training', async (name, value) => {
    const validated = { model: 't5-small', validationFraction: 0.1 };
    const [plain, changed] = [await cell(validated), await cell({ ...validated, [name]: value })];
    expect(changed.training.key).not.toBe(plain.training.key);
  });

  it.each(Object.entries({ ...EVALUATION_CHANGES, ...LATER_EVALUATION_CHANGES }))(
    '%s shares the training',
    async (name, value) => {
      const [plain, changed] = [await cell(), await cell({ [name]: value })];
      expect(changed.training.key).toBe(plain.training.key);
      expect(changed.evaluation.key).not.toBe(plain.evaluation.key);
    },
  );

  it.each([
    [{}, true, true],
    [{ testVariant: 'corrected' }, true, false],
    [{ trainVariant: 'corrected' }, false, false],
  ])(
    'correctedNames counts only where something is corrected: %j',
    async (settings, training, evaluation) => {
      const [twelve, five] = [await cell(settings), await cell({ ...settings, correctedNames: 5 })];
      expect(five.training.key === twelve.training.key).toBe(training);
      expect(five.evaluation.key === twelve.evaluation.key).toBe(evaluation);
      expect(five.evaluation.settings.correctedNames).toBe(5);
    },
  );

  it('follows the test data only where a result depends on it', async () => {
    const withOtherTest = ({ training }) =>
      trainingKey({ ...training, data: { ...training.data, test: 'other' } }, 'copy') === training.key;
    expect(withOtherTest(await cell())).toBe(true);
    expect(withOtherTest(await cell({ evalEvery: 1 }))).toBe(false);
  });

  it('follows the model, its revision and the engine', async () => {
    const { training } = await cell();
    const keys = [
      training.key,
      trainingKey(training, 'other'),
      trainingKey({ ...training, modelRevision: 'other' }, 'copy'),
      trainingKey({ ...training, engineVersion: 99 }, 'copy'),
    ];
    expect(new Set(keys).size).toBe(4);
  });

  // Stored results are found by their keys: if this fails, every user's results would be computed again.
  it('follows the content of word vectors, for the models that read them', async () => {
    const root = mkdtempSync(join(tmpdir(), 'verbalab-vectors-'));
    onTestFinished(() => rmSync(root, { recursive: true }));
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv('VERBALAB_MODEL_ROOTS', root);
    const wordVectors = [1, 1, 2].map((value, index) => {
      writeFileSync(join(root, `${index}.txt`), `the${` ${value}`.repeat(300)}\n`);
      return join(root, `${index}.txt`);
    });
    const { experiments } = await plan({
      base: { dataset: 'vquanda' },
      grid: { model: ['vogue', 'copy'], wordVectors },
    });
    const keys = experiments.map(({ training }) => training.key);
    expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 0, 2, 3]);
    expect(experiments[3].spec.wordVectors).toBeNull();
    await expect(cell({ model: 'vogue', wordVectors: join(root, 'none') })).rejects.toThrow(
      '/base/wordVectors',
    );
  });

  it('never changes', async () => {
    const { training, evaluation } = await cell({
      ...TRAINING_CHANGES,
      ...EVALUATION_CHANGES,
      dataset: 'vanilla',
      testDataset: 'vanilla',
    });
    const data = { name: 'mine', origin: 'uploaded', train: 'aa', test: 'bb' };
    const key = trainingKey({ ...training, data, modelRevision: 'cc', engineVersion: 1 }, 'owner/model');
    expect(key).toBe('5b6fa36a5873b10d5c7bf0ba5a0b60e5abf05f17b1cfcf9517166f717d8bb254');
    expect(evaluationKey({ ...evaluation, data }, key)).toBe(
      'b28ae2bab7b6bc3906a91896241aaa0f927e779e1191d6218decceb0babb5250',
    );
  });
});

describe('a validation split', () => {
  const fields = { rowsWithSubject: 1, rowsWithRelation: 0, rowsWithQuery: 1 };
  const planOn = (validation, base = {}, grid = {}) =>
    planSweep(parseSweep({ base: { model: 'copy', dataset: 'mine', ...base }, grid }), {
      versions: new Map([
        ...catalog.versions,
        ['mine', { name: 'mine', origin: 'uploaded', train: 'aa', test: 'bb', validation }],
      ]),
      statistics: new Map([['bare', { ...fields, rowsWithSubject: 0, rowsWithQuery: 0 }]]),
      uploads: [{ model: 'uploaded:rival', dataset: 'mine', seed: null, testHash: 'bb', hash: 'cc' }],
    });

  it.each([
    [{}, 1, 3],
    [{ testDataset: 'sample' }, 1, 3],
    [{ evalEvery: 1 }, 3, 3],
    [{ dataset: 'sample', testDataset: 'mine' }, 1, 1],
    [{ model: 'uploaded:rival' }, 1, 1],
  ])('joins only the keys of what it can change: %j', async (base, trainings, evaluations) => {
    const plans = await Promise.all([undefined, 'one', 'two'].map((hash) => planOn(hash, base)));
    const distinct = (stage) => new Set(plans.map(({ experiments }) => experiments[0][stage].key)).size;
    expect([distinct('training'), distinct('evaluation')]).toEqual([trainings, evaluations]);
  });

  it('takes the place of validationFraction, and says so', async () => {
    const grid = { dataset: ['mine', 'sample'], validationFraction: [0.1, 0.2] };
    const { experiments, warnings } = await planOn('one', { dataset: undefined }, grid);
    expect(experiments.map(({ spec }) => spec.validationFraction)).toEqual([0, 0.1, 0.2]);
    expect(warnings).toEqual([
      expect.stringMatching(/^"mine" has a validation split, which takes the place/),
    ]);
    expect((await planOn('one')).warnings).toEqual([]);
  });

  it.each([{ masking: 'answer+entity' }, { trainVariant: 'corrected' }, { model: 'vogue' }])(
    'must have the columns that %j needs',
    async (base) => {
      await expect(planOn('bare', base)).rejects.toThrow('the validation split of "mine" has n');
      expect((await planOn('one', base)).experiments).toHaveLength(1);
    },
  );
});

describe('all faults at once', () => {
  async function faultsOf(input) {
    try {
      const { sweep, faults } = checkSweep(input);
      await planSweep(sweep, catalog, { faults });
      return [];
    } catch (error) {
      if (!error.errors) throw error;
      return error.errors.map(({ pointer }) => pointer);
    }
  }
  const unsuitable = { model: 'copy', dataset: 'vquanda', masking: 'answer+entity' };

  it('are those of the form, of names and of settings that do not suit their cell', async () => {
    const sweep = {
      nmae: 'x',
      base: { dataset: 'vquanda', epochs: -1 },
      grid: { model: ['cpy', 'copy', 'uploaded:none'], masking: ['mask', 'none', 'answer+entity'] },
      include: [
        { model: 'cpy', testDataset: 'sampel' },
        { model: 'copy', trainVariant: 'authors-corrected' },
        { model: 'vogue', wordVectors: '/none' },
      ],
      overrides: [{ when: { masking: 'none' }, set: { beams: 0, testVariant: 'corrected' } }],
    };
    expect((await faultsOf(sweep)).toSorted()).toEqual([
      '/base/epochs',
      '/grid/masking/0',
      '/grid/masking/2',
      '/grid/model/0',
      '/grid/model/2',
      '/include/0/model',
      '/include/0/testDataset',
      '/include/1/trainVariant',
      '/include/2/wordVectors',
      '/nmae',
      '/overrides/0/set/beams',
      '/overrides/0/set/testVariant',
    ]);
  });

  it('point at the cell of include, where a value is sound elsewhere', async () => {
    const sweep = {
      base: { ...unsuitable, dataset: 'vanilla' },
      include: [{ seed: 1 }, { dataset: 'vquanda' }],
    };
    expect(await faultsOf(sweep)).toEqual(['/include/1/masking']);
  });

  it('spare the default that stands in for a faulty value, but no value that is written', async () => {
    const versions = new Map([['bare', { name: 'bare', origin: 'uploaded', train: 'aa', test: null }]]);
    const { sweep, faults } = checkSweep({
      base: { model: 'copy', dataset: 'bare', testDataset: true },
      include: [{ testDataset: 'bare', seed: 1 }],
    });
    await expect(planSweep(sweep, { ...catalog, versions }, { faults })).rejects.toThrow(
      /^\/base\/testDataset: must be text.*\n\/include\/0\/testDataset: "bare" has no test split.*$/,
    );
  });

  it('blame no cell that a faulty rule may be meant to leave out, and expand no grid that is too large', async () => {
    expect(await faultsOf({ base: unsuitable, exclude: [{ masking: 'entity' }] })).toEqual([
      '/exclude/0/masking',
    ]);
    const many = Array.from({ length: 1000 }, (_, index) => index + 1);
    const grid = { seed: many, epochs: many, batchSize: many, beams: 0, dataset: 'sampel' };
    expect(await faultsOf({ base: unsuitable, grid })).toEqual(['/grid/beams', '/grid', '/grid/dataset']);
  });

  it('include every fault of the form, for any file', async () => {
    const value = fc.oneof(
      fc.constantFrom('copy', 'sample', 'none', 1, -1, null),
      fc.jsonValue({ maxDepth: 1 }),
    );
    const name = fc.constantFrom('masking', 'dataset', 'testDataset', 'seed', 'testLimit', 'x');
    const settings = fc.oneof(
      fc.dictionary(name, fc.oneof(value, fc.array(value, { maxLength: 2 })), { maxKeys: 2 }),
      fc.constant({ model: 'copy', dataset: 'sample' }),
      value,
    );
    const list = (item) => fc.oneof(fc.array(item, { maxLength: 2 }), value);
    const override = fc.record({ when: settings, set: settings }, { requiredKeys: [] });
    const parts = {
      base: settings,
      grid: settings,
      include: list(settings),
      exclude: list(settings),
      overrides: list(override),
    };
    await fc.assert(
      fc.asyncProperty(fc.record(parts, { requiredKeys: ['base'] }), async (input) => {
        const own = await Promise.resolve(input)
          .then(plan)
          .then(
            () => [],
            (error) => error.errors,
          );
        expect(await faultsOf(input)).toEqual(expect.arrayContaining(own.map(({ pointer }) => pointer)));
      }),
      { seed: 1, numRuns: 200 },
    );
  });
});

describe('planning', () => {
  it('points at each unknown model and dataset', async () => {
    const error = await plan({ base: { dataset: 'vquanad' }, grid: { model: ['copy', 'cpy'] } }).catch(
      (e) => e,
    );
    expect(error.errors).toEqual([
      { pointer: '/base/dataset', detail: 'unknown dataset "vquanad"; did you mean "vquanda"?' },
      { pointer: '/grid/model/1', detail: expect.stringContaining('did you mean "copy"?') },
    ]);
  });

  it('points at a setting that its data does not support', async () => {
    const sweep = {
      base: { model: 'copy', dataset: 'vquanda' },
      grid: { masking: ['none', 'answer+entity'] },
    };
    await expect(plan(sweep)).rejects.toMatchObject({ errors: [{ pointer: '/grid/masking/1' }] });
  });

  it('points at data that its model cannot read', async () => {
    const sweep = { base: { model: 'vogue' }, grid: { dataset: ['vquanda', 'vanilla', 'sample'] } };
    await expect(plan(sweep)).rejects.toThrow(/^\/grid\/dataset\/2: vogue reads a logical form[^\n]*$/);
  });

  it('refuses a sweep without a cell', async () => {
    await expect(plan({ base: { model: 'copy', dataset: 'vquanda' }, exclude: [{}] })).rejects.toThrow(
      'leaves no cell',
    );
  });

  it('plans 10,000 cells', async () => {
    const seed = Array.from({ length: 5000 }, (_, index) => index);
    const grid = { seed, protocol: ['standard', 'published'] };
    const { experiments } = await plan({ base: { model: 'copy', dataset: 'vquanda' }, grid });
    expect(new Set(experiments.map(({ evaluation }) => evaluation.key)).size).toBe(10_000);
    expect(new Set(experiments.map(({ training }) => training.key)).size).toBe(5000);
  });
});
