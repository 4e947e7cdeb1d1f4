import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { readSafetensors, writeSafetensors } from '../../../lib/models/checkpoints/safetensors.ts';
import { BatchingScorer } from '../../../lib/models/scorers/batching-scorer.ts';
import { SCORERS } from '../../../lib/models/scorers/registry.ts';
import { InvalidInputError } from '../../../lib/platform/errors.ts';
import { seededRandom, shuffled } from '../../../lib/platform/random.ts';
import { largestDifference, modelFixture, testBackend } from '../../support/models.ts';
import { scorerFixture, tinyScorers } from '../../support/scorers.ts';
import { expectedOf, identify, openScorer } from './support.ts';

const { examples, entailment } = expectedOf('tiny');
const root = mkdtempSync(join(tmpdir(), 'verbalab-encoders-'));

beforeAll(() => {
  const variables = { ...tinyScorers({ cache: join(root, 'hub') }), VERBALAB_MODEL_ROOTS: root };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  return () => {
    vi.unstubAllEnvs();
    rmSync(root, { recursive: true });
  };
});

function copyOf(source: string, changes: Record<string, object> = {}) {
  const folder = join(mkdtempSync(join(root, 'copy-')), 'encoder');
  cpSync(source, folder, { recursive: true });
  for (const [file, change] of Object.entries(changes)) edit(folder, file, change);
  return folder;
}

function edit(folder: string, file: string, change: object) {
  const path = join(folder, file);
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), ...change }));
}

/** The tiny BERT with other weights. A tensor that `change` gives nothing for is left out. */
async function bertWith(change: (name: string, values: Float32Array) => Float32Array | null) {
  const folder = copyOf(scorerFixture('tiny-bert'));
  const stored = await readSafetensors([scorerFixture('tiny-bert', 'model.safetensors')]);
  const kept = stored.names.flatMap((name) => {
    const values = change(name, stored.read(name));
    return values ? [{ name, shape: stored.shape(name)!, values }] : [];
  });
  await writeSafetensors(
    join(folder, 'model.safetensors'),
    kept,
    kept.map(({ values }) => values),
  );
  return folder;
}

/** A new scorer on the same model, with the batches that it runs. */
function watched({ backend, judge }: BatchingScorer, limits: object = {}) {
  const batches: string[][] = [];
  const run: typeof judge.run = (batch) => {
    batches.push(batch.map(({ ids }) => ids.join()));
    return judge.run(batch);
  };
  const all = { tokensACall: 1024, sequenceBytes: 1e6, rowBytes: 1e6, ...limits };
  return {
    batches,
    scorer: new BatchingScorer(backend, '', { graph: judge.graph, plan: (row) => judge.plan(row), run }, all),
  };
}

describe.each(['bertScore', 'entailment'] as const)('%s', (metric) => {
  let opened: Awaited<ReturnType<typeof openScorer>>;
  beforeAll(async () => void (opened = await openScorer(metric, { bertScoreLayer: 2 })));

  test("a row's numbers do not depend on its batch, its place, or what is remembered", () => {
    const random = seededRandom(metric);
    const alone = examples.map((example) => watched(opened.scorer).scorer.score([example])[0]!);
    for (const limits of [{}, { tokensACall: 1 }, { tokensACall: 150, sequenceBytes: 3000, rowBytes: 0 }]) {
      const { scorer } = watched(opened.scorer, limits);
      for (let call = 0; call < 2; call++) {
        const order = shuffled([...examples.keys(), ...examples.keys()], random).slice(0, 20);
        const progress: number[] = [];
        const found = scorer.score(
          order.map((at) => examples[at]!),
          (done) => progress.push(done),
        );
        expect(
          largestDifference(
            found.flat(),
            order.flatMap((at) => alone[at]!),
          ),
        ).toBeLessThan(1e-4);
        expect([progress.at(-1), progress]).toEqual([20, progress.toSorted((a, b) => a - b)]);
      }
    }
  });

  test('equal rows are run once, in batches within the limit', () => {
    const { scorer, batches } = watched(opened.scorer, { tokensACall: 200 });
    const rows = examples.slice(1, 9);
    const first = scorer.score([...rows, ...rows]);
    expect(batches.flat()).toEqual([...new Set(batches.flat())]);
    expect(Math.max(...batches.map((batch) => batch.join().split(',').length))).toBeLessThanOrEqual(200);
    expect(batches.splice(0).length).toBeGreaterThan(1);
    expect([scorer.score(rows), scorer.score([]), batches]).toEqual([first.slice(0, 8), [], []]);
  });

  test('an empty output scores 0 and is not contradicted, and an empty reference is passed over', () => {
    const nothing = metric === 'bertScore' ? [0] : [0, 0, 1, 0];
    const { hypothesis, references } = examples[1]!;
    const [plain, ...found] = opened.scorer.score([
      { hypothesis, references },
      { hypothesis, references: ['', ...references] },
      { hypothesis: ' \n', references },
      { hypothesis, references: [' '] },
      { hypothesis: '', references: [''] },
    ]);
    expect(found).toEqual([plain, nothing, nothing, nothing]);
  });

  test('text that is cut is reported, once', async () => {
    const { scorer, reports } = await openScorer(metric, { bertScoreLayer: 0 });
    scorer.score(examples.slice(0, 2));
    expect(reports).toEqual([]);
    scorer.score(examples.slice(-4));
    expect(reports).toEqual([expect.stringContaining('only 65 tokens')]);
  });
});

test('entailment keeps the probabilities of the most favourable reference', async () => {
  const { scorer } = await openScorer('entailment');
  const [entailing, contradicting] = [
    examples[5]!,
    { ...examples[5]!, references: examples[5]!.references.slice(0, 2) },
  ];
  // Of the last row's references, one is neutral and one contradicts.
  const found = scorer.score([entailing, contradicting, examples[6]!, examples[7]!]);
  const expected = [
    [100, ...entailment[5]![2]!],
    [0, ...entailment[5]![0]!],
    [100, ...entailment[6]![0]!],
    [0, ...entailment[7]![0]!],
  ];
  expect(largestDifference(found.flat(), expected.flat())).toBeLessThan(1e-4);
});

test("bertScore keeps its references' work for the next system, as far as its memory reaches", async () => {
  const opened = await openScorer('bertScore', { bertScoreLayer: 1 });
  const system = (word: string) =>
    'a b c d e f'.split(' ').map((letter) => ({ hypothesis: `${word} ${letter}`, references: [letter] }));
  const runsOfSecond = (sequenceBytes: number) => {
    const { scorer, batches } = watched(opened.scorer, { sequenceBytes });
    scorer.score(system('one'));
    scorer.score(system('two'));
    return batches[1]!.length;
  };
  // Each reference takes about 310 bytes.
  expect([1e6, 700, 0].map(runsOfSecond)).toEqual([6, 10, 12]);
});

test.each([
  ['entailment', /cannot be reached.*needs its commit \w{40} in the cache that HF_HOME names$/],
  ['bertScore', /cannot be reached.*give its absolute path as bertScoreModel$/],
] as const)('%s says how to get a model that is out of reach', async (metric, advice) => {
  const identity = { ...(await identify(metric)), revision: 'f'.repeat(40) };
  await expect(SCORERS[metric].open(identity, { backend: testBackend, report() {} })).rejects.toThrow(advice);
});

describe('the encoder of bertScore', () => {
  const score = async (bertScoreModel: string, bertScoreLayer: number) =>
    (await openScorer('bertScore', { bertScoreModel, bertScoreLayer })).scorer.score(examples.slice(1, 3));

  test('has one signature under each of its names, and another for another layer or content', async () => {
    const signature = async (bertScoreModel: string, bertScoreLayer: number | null = null) =>
      (await identify('bertScore', { bertScoreModel, bertScoreLayer })).signature;
    const usual = await signature('roberta-large');
    expect(usual).toMatch(/^model:FacebookAI\/roberta-large\|rev:722cf37b[0-9a-f]{32}\|layer:17\|/);
    expect(await signature('FacebookAI/roberta-large', 17)).toBe(usual);
    expect(await signature('roberta-large', 16)).not.toBe(usual);
    const bert = scorerFixture('tiny-bert');
    const folders = [
      copyOf(bert),
      copyOf(bert),
      copyOf(bert, { 'tokenizer_config.json': { do_lower_case: true } }),
    ];
    const [first, moved, changed] = await Promise.all(folders.map((folder) => signature(folder, 1)));
    expect([moved === first, changed === first]).toEqual([true, false]);
  });

  test('is planned without a revision where the hub is out of reach', async () => {
    const identity = await identify('bertScore', { bertScoreModel: 'bert-base-chinese' });
    expect(identity).toMatchObject({
      model: 'google-bert/bert-base-chinese',
      layer: 8,
      revision: null,
      signature: null,
    });
  });

  test.each([
    [() => 'roberta-lrage', null, /unknown bertScoreModel "roberta-lrage".*roberta-large/],
    [() => 'roberta-base', 13, /bertScoreLayer is 13, but .* has only 12 layers/],
    [() => copyOf(scorerFixture('tiny-bert')), null, /name one as bertScoreLayer, from 0 to 2/],
    [
      () => copyOf(modelFixture('tiny-t5')),
      1,
      /is a t5 model; bertScore runs only BERT, RoBERTa, XLM-R and DistilBERT/,
    ],
    [
      () =>
        copyOf(scorerFixture('tiny-bert'), { 'config.json': { position_embedding_type: 'relative_key' } }),
      1,
      /position_embedding_type/,
    ],
    [() => scorerFixture('tiny-bert'), 1, /not under an allowed root/],
  ])('is refused before any work, case %#', async (model, bertScoreLayer, message) => {
    const identified = identify('bertScore', { bertScoreModel: model(), bertScoreLayer });
    await expect(identified).rejects.toThrow(InvalidInputError);
    await expect(identified).rejects.toThrow(message);
  });

  test('is refused when its folder has changed since', async () => {
    const folder = copyOf(scorerFixture('tiny-bert'));
    const identity = await identify('bertScore', { bertScoreModel: folder, bertScoreLayer: 1 });
    edit(folder, 'config.json', { layer_norm_eps: 1e-3 });
    const opening = SCORERS.bertScore.open(
      { ...identity, revision: identity.revision! },
      { backend: testBackend, report() {} },
    );
    await expect(opening).rejects.toThrow('have changed');
  });

  test('needs no layer past the compared one', async () => {
    const folder = await bertWith((name, values) => (name.includes('layer.1') ? null : values));
    expect(await score(folder, 1)).toEqual(await score(copyOf(scorerFixture('tiny-bert')), 1));
    await expect(score(folder, 2)).rejects.toThrow('no tensor named encoder.layer.1');
  });

  test('gives an error, not a score, with broken weights or a tokenizer of another model', async () => {
    const broken = await bertWith((name, values) =>
      name.includes('intermediate') ? values.fill(NaN) : values,
    );
    await expect(score(broken, 1)).rejects.toThrow('not finite');
    const mixed = copyOf(scorerFixture('tiny-bert'));
    cpSync(scorerFixture('tiny-roberta', 'tokenizer.json'), join(mixed, 'tokenizer.json'));
    await expect(score(mixed, 1)).rejects.toThrow('has no row for the token');
  });
});
