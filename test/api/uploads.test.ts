import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { allItems, type Client } from '../../lib/client/index.ts';
import { readExamples } from '../../lib/datasets/readers/examples.ts';
import { SPLITS } from '../../lib/domain/dataset.ts';
import { findMistakes } from '../../lib/evaluation/mistakes/index.ts';
import { score } from '../../lib/metrics/request.ts';
import { packagePath } from '../../lib/platform/paths.ts';
import { createToken } from '../../lib/store/database/tokens.ts';
import { deleteSweep } from '../../lib/store/sweeps/delete.ts';
import { queryIn } from '../datasets/rows.ts';
import { beforeTransactions } from '../support/interleave.ts';
import { hasShared, sharedPath } from '../support/shared.ts';
import { openSite, refusal, type Site } from './server.ts';

let site: Site;
beforeAll(async () => void (site = await openSite()));
afterAll(() => site.close());

const csv = (city: string) => `question,answer,sentence\nWhich city?,${city},The city is ${city}.\n`;

describe('an uploaded name', () => {
  let ann: Client, bob: Client, root: Client;
  beforeAll(async () => {
    const clientOf = async (name: string, role: any) =>
      site.clientFor((await createToken(site.lab.store, name, role)).secret);
    [ann, bob, root] = [
      await clientOf('ann', 'write'),
      await clientOf('bob', 'write'),
      await clientOf('root', 'admin'),
    ];
  });
  const listed = async (name: string) =>
    (await allItems((page) => bob.listDatasets(page))).find((one) => one.name === name)!;

  it('of a dataset belongs to its first user, with both splits', async () => {
    const { hash } = await ann.uploadSplit('anns', 'train', csv('Accra'));
    for (const split of ['train', 'test'] as const) {
      expect(await refusal(bob.uploadSplit('anns', split, csv('Bern')))).toMatchObject({
        status: 403,
        detail: 'the dataset "anns" belongs to ann; only its owner or an admin may change it',
      });
    }
    expect(await listed('anns')).toMatchObject({ owner: 'ann', hashes: { train: hash, test: null } });

    await root.uploadSplit('anns', 'train', csv('Cairo'));
    await ann.uploadSplit('anns', 'test', csv('Doha'));
    expect(await bob.getDataset('anns')).toMatchObject({ owner: 'ann', test: { rows: 1 } });
  });

  it('is restored by its owner or an admin alone, and its history names who did what', async () => {
    const { version } = await ann.uploadSplit('kept', 'train', csv('Accra'));
    await ann.uploadSplit('kept', 'train', csv('Bern'));
    expect((await refusal(bob.restoreDatasetVersion('kept', version))).status).toBe(403);
    await root.restoreDatasetVersion('kept', version);

    expect((await bob.listDatasetVersions('kept')).items).toMatchObject([
      { version, author: 'root', cause: 'restore' },
      { author: 'ann', cause: 'upload' },
      { version, author: 'ann', cause: 'upload' },
    ]);
    expect(await listed('kept')).toMatchObject({ owner: 'ann', version });
  });

  it('of a system belongs to its first user, for every seed, whoever owns the dataset', async () => {
    await ann.uploadSplit('shared', 'test', csv('Accra'));
    const { read: _, ...first } = await bob.uploadPredictions('bobs', 'shared', 'It is Accra.');
    for (const seed of [undefined, 7]) {
      const { status, detail } = await refusal(ann.uploadPredictions('bobs', 'shared', 'No.', { seed }));
      expect([status, detail]).toEqual([403, expect.stringContaining('the system "bobs" belongs to bob')]);
    }
    expect((await ann.listSystems()).items).toEqual([{ ...first, owner: 'bob' }]);
    expect(await root.uploadPredictions('bobs', 'shared', 'Accra.')).toMatchObject({ owner: 'bob' });
  });

  it('is not taken by an upload that fails', async () => {
    expect((await refusal(bob.uploadSplit('failed', 'train', 'no,table\n'))).status).toBe(400);
    await ann.uploadSplit('failed', 'train', csv('Accra'));
    expect((await listed('failed')).owner).toBe('ann');
  });

  it('goes to the user who ends first, where two upload at once', async () => {
    const store = beforeTransactions(site.lab.store, () => ann.uploadSplit('race', 'train', csv('Accra')));
    const { secret } = await createToken(store, 'bob', 'write');
    const slow = (await site.serve({}, store)).clientFor(secret);
    expect((await refusal(slow.uploadSplit('race', 'train', csv('Bern')))).status).toBe(403);
    expect((await ann.listRows('race', 'train')).items).toMatchObject([{ answer: 'Accra' }]);
  });

  it('without an owner stays open to all', async () => {
    await site.lab.db.ownedName.createMany({
      data: [
        { kind: 'dataset', name: 'old' },
        { kind: 'system', name: 'old' },
      ],
    });
    for (const user of [ann, bob]) {
      await user.uploadSplit('old', 'test', csv('Accra'));
      expect(await user.uploadPredictions('old', 'old', 'Accra.')).toMatchObject({ owner: null });
    }
    expect((await listed('old')).owner).toBeNull();
  });
});

describe("a dataset's history", () => {
  const table = (...rows: string[]) => ['question,answer,sentence', ...rows].join('\n');
  const history = (name: string) =>
    allItems(({ cursor }) => site.client.listDatasetVersions(name, { cursor, limit: 3 }));

  it('takes no training split that cannot be trained on, and the refusal counts the causes', async () => {
    const slip = table('Who?,Ann,It is her.', 'Where?,Rome,In Italy.', 'What?,art,A start.', 'When?,May,');
    const { version } = await site.client.uploadSplit('slip', 'train', csv('Accra'));

    expect(await refusal(site.client.uploadSplit('slip', 'train', slip))).toMatchObject({
      status: 400,
      detail:
        'no row of the file can be trained on, so it cannot be a train split (rows without a sentence: 1; ' +
        'sentences that do not hold their answer: 2; sentences that hold their answer only inside another word: 1). ' +
        'One row has the answer "Ann" and the sentence "It is her."',
    });
    expect(await history('slip')).toMatchObject([{ version }]);
    expect(await site.client.uploadSplit('slip', 'test', slip)).toMatchObject({ rows: 4 });
  });

  it.each(['validation', 'test'] as const)('takes no %s split that cannot be scored', async (split) => {
    const { detail } = await refusal(
      site.client.uploadSplit('halves', split, table('Who?,Ann,', 'Where?,,In Rome.')),
    );
    expect(detail).toContain('(rows without a sentence: 1; rows without an answer: 1)');
    expect((await refusal(site.client.listDatasetVersions('halves'))).status).toBe(404);
  });

  it('keeps all the splits that are uploaded at once', async () => {
    await Promise.all(SPLITS.map((split) => site.client.uploadSplit('together', split, csv(split))));
    expect(Object.values((await site.client.getDataset('together')).hashes)).not.toContain(null);
  });

  it('says why a version cannot be restored', async () => {
    const { version } = await site.client.uploadSplit('one', 'train', csv('Accra'));
    await site.client.uploadSplit('other', 'train', csv('Bern'));
    for (const [name, status, cause] of [
      ['other', 404, `has no version "${version}"`],
      ['absent', 404, 'unknown dataset'],
      ['sample', 409, 'built-in'],
    ] as const) {
      const problem = await refusal(site.client.restoreDatasetVersion(name, version));
      expect([problem.status, problem.detail]).toEqual([status, expect.stringContaining(cause)]);
    }
    expect(await history('sample')).toEqual([]);
  });

  it('lists and brings back every state that uploads and restorations have led to', async () => {
    const { client } = site;
    const upload = fc.record({ split: fc.constantFrom(...SPLITS), rows: fc.integer({ min: 1, max: 3 }) });
    const steps = fc.sample(fc.oneof(upload, upload, fc.nat()), { seed: 5, numRuns: 30 });
    const sizes = (splits: object) => Object.fromEntries(SPLITS.map((split) => [split, splits[split]?.rows]));
    const states: { version: string; sizes: Record<string, number> }[] = [];

    for (const step of [{ split: 'test', rows: 1 } as const, ...steps]) {
      const before = states[0];
      let after: (typeof states)[number];
      if (typeof step === 'number') {
        after = states[step % states.length]!;
        const { replaced } = await client.restoreDatasetVersion('walk', after.version);
        expect(replaced?.version).toBe(after.version === before!.version ? undefined : before!.version);
      } else {
        const file = table(...Array<string>(step.rows).fill('Who?,Ann,It is Ann.'));
        const { version, replaced } = await client.uploadSplit('walk', step.split, file);
        const rows = before?.sizes[step.split];
        expect(replaced && [replaced.rows, replaced.version]).toEqual(
          rows && rows !== step.rows ? [rows, before.version] : null,
        );
        after = { version, sizes: { ...before?.sizes, [step.split]: step.rows } };
      }
      if (after.version !== before?.version) states.unshift(after);
      expect(sizes(await client.getDataset('walk'))).toEqual(after.sizes);
    }

    const entries = await history('walk');
    expect(entries.map(({ version, splits }) => ({ version, sizes: sizes(splits) }))).toEqual(states);
    expect(entries.filter(({ current }) => current)).toEqual([entries[0]]);
    const distinct = (texts: string[]) => new Set(texts).size;
    expect(distinct(entries.map(({ version }) => version))).toBe(
      distinct(entries.map(({ splits }) => JSON.stringify(splits))),
    );
  });

  it('names the same rows alike under any name and in any release', async () => {
    for (const name of ['here', 'there'])
      expect((await site.client.uploadSplit(name, 'train', csv('Accra'))).version).toBe('3f02184a6f48');
  });
});

describe('predictions that look mistaken', () => {
  const rows = [
    ['Who wrote Les Misérables?', 'Victor Hugo', 'Les Misérables was written by Victor Hugo.'],
    ['Where was Dvořák born?', 'Nelahozeves', 'Dvořák was born in the village of Nelahozeves.'],
    ['How many legs has a spider?', '8', 'A spider has 8 legs.'],
  ];
  const clean = [
    'Victor Hugo wrote Les Misérables.',
    'Dvořák was born in Nelahozeves.',
    'A spider has 8 legs.',
  ];
  const padded = clean.map((text) => `<pad> ${text}</s>`);
  const upload = (name: string, outputs: string[]) =>
    site.client.uploadPredictions(name, 'slips', outputs.join('\n'));
  const sweepOf = (...names: string[]) => ({
    base: { dataset: 'slips' },
    grid: { model: names.map((name) => `uploaded:${name}`) },
  });
  const experimentsOf = async (sweep) =>
    (await site.client.listExperiments((await site.client.submitSweep(sweep)).id)).items;

  beforeAll(async () => {
    await site.client.uploadSplit('slips', 'train', csv('Accra'));
    await site.client.uploadSplit('slips', 'test', ['question,answer,sentence', ...rows].join('\n'));
  });

  // The scores are those of `sacrebleu --lowercase`, version 2.6.0.
  it.each([
    ['clean', clean, '47.44', null],
    ['padded', padded, '23.84', /"<pad>", "<\/s>".*skip_special_tokens/],
    ['reversed', clean.toReversed(), '16.39', /fit other rows far better/],
    ['decomposed', clean.map((text) => text.normalize('NFD')), '38.88', /two Unicode forms/],
  ])(
    '%s ones are scored as they are, and their warnings go with them',
    async (name, outputs, bleu, warning) => {
      const { read: _, ...stored } = await upload(name, outputs);
      expect(stored.warnings).toEqual(warning ? [expect.stringMatching(warning)] : []);
      expect((await site.client.listSystems()).items).toContainEqual(stored);
      const [{ scores, warnings }] = await experimentsOf(sweepOf(name));
      expect([scores.bleu.score.toFixed(2), warnings]).toEqual([bleu, stored.warnings]);
    },
  );

  it('are named in the plan, in the tables that hold their score and in a contrast', async () => {
    await upload('good', clean);
    const [warning] = (await upload('bad', padded)).warnings;
    const named = `uploaded:bad on slips: ${warning}`;
    expect((await site.client.dryRun(sweepOf('good', 'bad'))).warnings).toEqual([named]);
    expect((await site.client.dryRun(sweepOf('good'))).warnings).toEqual([]);

    const [good, bad] = await experimentsOf(sweepOf('good', 'bad'));
    for (const table of ['systems', 'subsets', 'custom'] as const)
      expect((await site.client.getTable(bad.sweepId, table)).warnings).toContain(named);
    const others = await site.client.getTable(bad.sweepId, 'systems', { where: 'model=uploaded:good' });
    expect(others.warnings).not.toContain(named);
    expect((await site.client.compareExperiments(bad.id, { baseline: good.id })).warnings).toEqual([
      `The system, uploaded:bad: ${warning}`,
    ]);
  });

  it('keep their warning under a testLimit, and lose it once mended', async () => {
    const { warnings } = await upload('mended', clean.toReversed());
    const sweep = { base: { model: 'uploaded:mended', dataset: 'slips', testLimit: 1 } };
    const [before] = await experimentsOf(sweep);
    await upload('mended', clean);
    expect((await site.client.dryRun(sweep)).warnings).toEqual([]);
    expect((await experimentsOf(sweep))[0].warnings).toEqual([]);
    expect([warnings.length, (await site.client.getExperiment(before.id)).warnings]).toEqual([1, warnings]);
  });

  it('of an earlier release are checked as they are scored, or as they are uploaded again', async () => {
    const { db } = site.lab;
    const { warnings, hash } = await upload('early', padded.with(0, '<s>'));
    await db.uploadedOutput.updateMany({ where: { hash }, data: { warnings: [] } });
    const [experiment] = await experimentsOf(sweepOf('early'));
    expect([warnings.length, experiment.warnings]).toEqual([1, warnings]);

    await db.$executeRaw`UPDATE evaluations SET result = result - 'warnings' WHERE key = ${experiment.provenance.evaluationKey}`;
    expect((await site.client.getExperiment(experiment.id)).warnings).toEqual([]);
    await upload('early', padded.with(0, '<s>'));
    expect(await site.client.getExperiment(experiment.id)).toEqual(experiment);
  });
});

describe('a sweep of uploaded predictions', () => {
  async function sweepOn(name: string) {
    await site.client.uploadSplit(name, 'train', csv('Accra'));
    await site.client.uploadSplit(name, 'test', csv('Bern'));
    await site.client.uploadPredictions(name, name, 'The city is Bern.');
    return { base: { model: `uploaded:${name}`, dataset: name } };
  }
  const chrfOf = async (id: string) => (await site.client.listExperiments(id)).items[0]!.scores?.chrf.score;

  it('is scored although the sweep that shared its cells is deleted as it is submitted', async () => {
    const sweep = await sweepOn('deleted');
    const first = await site.client.submitSweep(sweep);
    const store = beforeTransactions(
      site.lab.store,
      (number) => number === 1 && deleteSweep(site.lab.store, first.id),
    );
    const { id, status } = await (await site.serve({}, store)).client.submitSweep(sweep);

    expect((await refusal(site.client.getSweep(first.id))).status).toBe(404);
    expect([status, await chrfOf(id), await site.lab.db.job.count()]).toEqual(['succeeded', 100, 0]);
  });

  it('that an earlier release left failed is scored by a retry', async () => {
    const { id } = await site.client.submitSweep(await sweepOn('retried'));
    const { db } = site.lab;
    const { evaluationId } = await db.experiment.findFirstOrThrow({ where: { sweepId: id } });
    await db.prediction.deleteMany({ where: { evaluationId } });
    await db.$executeRaw`UPDATE evaluations SET status = 'failed', result = NULL WHERE id = ${evaluationId}`;
    await db.experiment.updateMany({ where: { sweepId: id }, data: { status: 'failed' } });
    await db.sweep.update({ where: { id }, data: { status: 'failed' } });

    expect([(await site.client.retrySweep(id)).status, await chrfOf(id)]).toEqual(['succeeded', 100]);
  });

  it('is replayed by its idempotency key although it could no longer be planned', async () => {
    const sweep = await sweepOn('replayed');
    const { id } = await site.client.submitSweep(sweep, { idempotencyKey: 'once' });
    await site.client.uploadSplit('replayed', 'test', csv('Cairo'));

    expect((await refusal(site.client.submitSweep(sweep))).detail).toContain('was replaced');
    expect((await site.client.submitSweep(sweep, { idempotencyKey: 'once' })).id).toBe(id);
    const other = site.client.submitSweep({ ...sweep, name: 'other' }, { idempotencyKey: 'once' });
    expect(await refusal(other)).toMatchObject({ status: 409, detail: expect.stringContaining(id) });
  });
});

it('a preview shows the columns of a file that is refused, and a guess that reads it', async () => {
  const file = 'id,query,answers,long\n7,Which city?,Accra,The city is Accra.\n';
  const stored = await site.lab.db.datasetFile.count();
  expect(await site.client.previewDataset(file)).toEqual({
    format: 'CSV',
    disputed: null,
    headings: ['id', 'query', 'answers', 'long'],
    rows: [['7', 'Which city?', 'Accra', 'The city is Accra.']],
    fields: [null, 'query', 'answer', null],
    suggested: [null, 'question', 'answer', 'sentence'],
    read: null,
    warnings: [],
    refusal: expect.stringContaining('--column question=query --column sentence=long'),
  });
  const query = { columns: 'question:query,sentence:long' };
  const { read } = await site.client.previewDataset(file, query);
  expect(await site.lab.db.datasetFile.count()).toBe(stored);
  expect((await site.client.uploadSplit('previewed', 'test', file, query)).read).toEqual(read);
});

it('Parquet is taken as a split and as predictions', async () => {
  const file = readFileSync(packagePath('test', 'fixtures', 'files', 'rows-zstd.parquet'));
  expect((await site.client.uploadSplit('columnar', 'test', file)).read).toMatchObject({
    format: 'Parquet',
    kept: 3,
  });
  const { read } = await site.client.uploadPredictions('columnar', 'columnar', file, { field: 'sentences' });
  expect(read.firstRow.prediction).toBe('Victor Hugo wrote "Les Misérables".');
});

describe.skipIf(!hasShared)('files as people have them', () => {
  const input = (name: string) => readFileSync(sharedPath('inputs', name));
  beforeAll(async () => {
    for (const split of ['train', 'test'] as const)
      await site.client.uploadSplit('clean', split, input('clean/test.jsonl'));
  });
  const rowsOf = async (name: string) =>
    (await site.client.listRows(name, 'test')).items.map((row) => ({ ...row, columns: {} }));

  function scored(names: string[], options = {}) {
    const [first, ...others] = names.map((name) => ({ name, source: input(name) }));
    const { rows } = readExamples(first, others, options);
    const examples = rows.map(({ hypothesis, references }) => ({ hypothesis, references }));
    return [score({ metric: 'bleu', examples }).score.toFixed(2), findMistakes(examples)];
  }

  it.each([
    ['gold-under-output.json', '62.90', { refused: /"model_response" and "output"/ }],
    ['id-and-text.tsv', '62.90', { refused: /column 1 .* column 2/ }],
    ['special-tokens.txt', '27.33', { warned: /"<pad>", "<\/s>".*skip_special_tokens/ }],
    ['out-of-order.txt', '1.79', { warned: /fit other rows far better/, lowerCased: '1.85' }],
    ['decomposed-accents.txt', '54.80', { warned: /two Unicode forms/ }],
    ['predict-and-label.jsonl', '62.90', { alone: true }],
    ['hyp-and-ref.json', '62.90', { alone: true }],
    ['table.csv', '62.90', {}],
    ['carriage-return-inside.txt', '62.90', {}],
    ['generate-log.txt', '62.90', { alone: true }],
  ])('%s scores %s', async (name, bleu, { refused, warned, alone, lowerCased = bleu }) => {
    const files = [`predictions/${name}`, 'clean/references.txt'];
    const upload = (query = {}) => site.client.uploadPredictions(name, 'clean', input(files[0]), query);
    let query = {};
    if (refused) {
      const { detail } = await refusal(upload());
      expect(detail).toMatch(refused);
      expect(() => scored(files)).toThrow(detail);
      query = queryIn(detail);
    }
    const warnings = warned ? [expect.stringMatching(warned)] : [];
    expect(scored(files, query)).toEqual([bleu, warnings]);
    if (alone) expect(scored(files.slice(0, 1))).toEqual([bleu, warnings]);
    const { model, ...stored } = await upload(query);
    const { experiments } = await site.run({ base: { model, dataset: 'clean' } });
    expect([experiments[0].scores.bleu.score.toFixed(2), stored.warnings]).toEqual([lowerCased, warnings]);
  });

  it('references may be parted by tabs, or be a test split', () => {
    expect(scored(['clean/outputs.txt', 'references/tab-separated.txt'])).toEqual(['89.04', []]);
    expect(scored(['clean/outputs.txt', 'clean/test.jsonl'])).toEqual(['62.90', []]);
  });

  it('a last output that is empty is named as a cause', async () => {
    const [name, cause] = [
      'predictions/last-output-empty.txt',
      'an empty last output needs its own line end',
    ];
    expect((await refusal(site.client.uploadPredictions('short', 'clean', input(name)))).detail).toContain(
      cause,
    );
    expect(() => scored([name, 'clean/references.txt'])).toThrow(cause);
  });

  it.each([
    ['answers-with-offsets.jsonl', false],
    ['other-headings.tsv', true],
    ['query-and-well-formed.jsonl', true],
    ['answer-is-the-sentence.jsonl', true],
  ])('%s gives the clean rows', async (name, refused) => {
    const upload = (query = {}) =>
      site.client.uploadSplit('theirs', 'test', input(`datasets/${name}`), query);
    await upload(refused ? queryIn((await refusal(upload())).detail) : {});
    expect(await rowsOf('theirs')).toEqual(await rowsOf('clean'));
  });

  it('an empty list is no sentence, and bare quotes are text', async () => {
    await site.client.uploadSplit('theirs', 'test', input('datasets/empty-list-as-text.jsonl'));
    expect((await rowsOf('theirs')).map(({ references }) => references.length)).toEqual([1, 0, 1]);
    await site.client.uploadSplit('theirs', 'test', input('datasets/bare-quotes.tsv'));
    const lines = input('datasets/bare-quotes.tsv').toString().trim().split('\n').slice(1);
    const rows = (await rowsOf('theirs')).map((row) =>
      [row.question, row.answer, ...row.references].join('\t'),
    );
    expect(rows).toEqual(lines);
  });
});
