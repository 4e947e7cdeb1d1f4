// Kept columns, pinned versions, numbered rows and deletions.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { submit } from '../../apps/api/actions/sweeps.ts';
import { allItems } from '../../lib/client/index.ts';
import { packSplit } from '../../lib/datasets/upload.ts';
import { parseSweep } from '../../lib/domain/sweep.ts';
import { packagePath } from '../../lib/platform/paths.ts';
import { createToken } from '../../lib/store/database/tokens.ts';
import { loadTestColumns, testColumnsRevision } from '../../lib/store/queries/dataset-columns.ts';
import { saveDatasetSplit } from '../../lib/store/sweeps/datasets.ts';
import { startCommand } from '../cli/command.ts';
import { beforeTransactions } from '../support/interleave.ts';
import { openSite, refusal, type Site } from './server.ts';

let site: Site;
let client: Site['client'];
beforeAll(async () => void ({ client } = site = await openSite()));
afterAll(() => site.close());

/** Rows about `topic`, which no other test shares. */
const csv = (topic: string, count: number, domains?: string[]) =>
  [
    `question,answer,sentence${domains ? ',domain' : ''}`,
    ...Array.from({ length: count }, (_, at) => {
      const row = `Who has ${topic} ${at + 1}?,Ann,Ann has ${topic} ${at + 1}.`;
      return domains ? `${row},${domains[at % domains.length]}` : row;
    }),
  ].join('\n');

async function upload(name: string, test: string, train = csv(`${name} coin`, 4)) {
  await client.uploadSplit(name, 'train', train);
  return client.uploadSplit(name, 'test', test);
}

const answer = (system: string, dataset: string, rows: number, query = {}) =>
  client.uploadPredictions(system, dataset, `It is Ann, says ${system}.\n`.repeat(rows), query);
const on = (dataset: string, base = {}) => ({ base: { model: 'copy', dataset, ...base } });
const keysOf = async (sweep: object) =>
  (await client.dryRun(sweep)).cells.map(({ trainingKey, evaluationKey }) => [trainingKey, evaluationKey]);
const domainsOf = async (name: string, query = {}) =>
  (await client.listRows(name, 'test', query)).items.map(({ columns }) => columns.domain);
const stored = () => Promise.all([site.lab.db.datasetFile.count(), site.lab.db.datasetPiece.count()]);
const detailOf = async (request: Promise<unknown>) => {
  const { status, detail } = await refusal(request);
  return `${status} ${detail}`;
};

describe('kept columns', () => {
  it('change no key, follow restores, and belong to their own name', async () => {
    const { store } = site.lab;
    const plain = await upload('tagged', csv('key', 2));
    const keys = await keysOf(on('tagged'));
    const revisions = [await testColumnsRevision(store)];
    const tagged = await client.uploadSplit('tagged', 'test', csv('key', 2, ['art', 'law']));
    revisions.push(await testColumnsRevision(store));
    await upload('twin', csv('key', 2, ['sport']));

    expect(tagged).toMatchObject({ hash: plain.hash, version: plain.version, replaced: null });
    expect(tagged.read.otherColumns).toEqual(['domain']);
    expect(await keysOf(on('tagged'))).toEqual(keys);
    expect(await loadTestColumns(store, 'tagged', plain.hash)).toEqual({ domain: ['art', 'law'] });
    expect(await loadTestColumns(store, 'tagged', plain.hash, 1)).toEqual({});
    expect(await domainsOf('twin')).toEqual(['sport', 'sport']);
    expect(await loadTestColumns(store, 'sample', (await client.getDataset('sample')).hashes.test!)).toEqual(
      {},
    );

    const { replacedColumns } = await client.uploadSplit('tagged', 'test', csv('key', 2));
    expect(await domainsOf('tagged')).toEqual([undefined, undefined]);
    await client.restoreDatasetVersion('tagged', replacedColumns!.entry);
    const { replaced } = await client.uploadSplit('tagged', 'test', csv('key', 1, ['war']));
    expect(await domainsOf(`tagged@${plain.version}`)).toEqual(['art', 'law']);
    await client.restoreDatasetVersion('tagged', replaced!.version);
    expect(await domainsOf('tagged')).toEqual(['art', 'law']);
    await client.deleteDataset('twin');
    expect(new Set([...revisions, await testColumnsRevision(store)]).size).toBe(3);
  });

  it('leave the results of the release in use', async () => {
    const archive = readFileSync(packagePath('test/fixtures/releases/0.1.0/sweep.verbalab.gz'));
    const { id } = await client.importSweep(archive);
    const { provenance } = (await client.listExperiments(id)).items[0]!;
    const file = readFileSync(packagePath('examples/data/sample/test.jsonl'), 'utf8').split('\n').slice(0, 4);
    const tagged = file.map((line) => line.replace('{', '{"domain": "world", '));
    for (const lines of [file, tagged])
      expect((await client.uploadSplit('mine', 'test', lines.join('\n'))).hash).toBe(
        provenance.testData.test,
      );
    expect(await loadTestColumns(site.lab.store, 'mine', provenance.testData.test!)).toEqual({
      domain: Array(4).fill('world'),
    });
  });

  it("are found by a prediction's index, past a row without a sentence", async () => {
    const { hash } = await upload('gaps', csv('gap', 3, ['a', 'b', 'c']).replace('Ann has gap 2.', ''));
    await answer('gappy', 'gaps', 2);
    const { experiments } = await site.run(on('gaps', { model: 'uploaded:gappy' }));
    const { id } = experiments[0]!;
    const { domain } = await loadTestColumns(site.lab.store, 'gaps', hash);
    expect((await client.listPredictions(id)).items.map(({ index }) => domain![index])).toEqual(['a', 'c']);
    expect((await client.listRows('gaps', 'test', { experiment: id })).items.map(({ row }) => row)).toEqual([
      1, 3,
    ]);
  });
});

describe('NAME@HASH', () => {
  it('has the keys of the name at that version, and takes the predictions for its rows', async () => {
    const { version } = await upload('moving', csv('map', 2));
    const pin = `moving@${version}`;
    await answer('early', 'moving', 2);
    const sweepOn = (dataset: string) => ({ base: { dataset }, grid: { model: ['copy', 'uploaded:early'] } });
    const keys = await keysOf(sweepOn('moving'));
    await upload('moving', csv('map', 3), csv('other coin', 2));

    expect(await keysOf(sweepOn(pin))).toEqual(keys);
    expect(await detailOf(client.dryRun(sweepOn('moving')))).toContain('pin the version that they answer');
    expect(await client.getDataset(pin)).toMatchObject({ name: 'moving', version, test: { rows: 2 } });
    expect((await client.listDatasetVersions(pin)).items).toHaveLength(4);
    expect((await client.listDatasets()).items.filter(({ name }) => name.includes('moving'))).toHaveLength(1);

    await Promise.all([answer('both', pin, 2), answer('both', 'moving', 3)]);
    const { experiments } = await site.run({
      base: { model: 'uploaded:both', dataset: 'moving' },
      grid: { testDataset: [pin, 'moving'] },
    });
    expect(experiments.map(({ spec, rows }) => [spec.testDataset, rows])).toEqual([
      [pin, 2],
      ['moving', 3],
    ]);
    const { version: builtin } = await client.getDataset('sample');
    expect(await keysOf(on(`sample@${builtin}`))).toEqual(await keysOf(on('sample')));
  });

  it('is refused with its cause, and never changed', async () => {
    const { version } = await upload('firm', csv('rock', 1));
    const pin = `firm@${version}`;
    expect(await detailOf(client.dryRun(on('firm@3f2a9c')))).toContain(
      `/base/dataset: the dataset "firm" has no version "3f2a9c"; it has ${version}, `,
    );
    expect(await detailOf(client.getDataset(`fimr@${version}`))).toMatch(
      /^404 unknown dataset "fimr".*"firm"/,
    );
    for (const change of [
      () => client.uploadSplit(pin, 'test', csv('rock', 2)),
      () => client.restoreDatasetVersion(pin, version),
      () => client.deleteDataset(pin),
    ])
      expect(await detailOf(change())).toContain(`409 "${pin}" is a version`);
  });

  it.each(['me@lab', 'firm@0123456789ab', 'n'.repeat(100)])('leaves the name %s its own', async (name) => {
    const { version, hash } = await upload(name, csv(`${name} hat`, 1, ['own']));
    expect(await keysOf(on(`${name}@${version}`))).toEqual(await keysOf(on(name)));
    expect(await domainsOf(name)).toEqual(['own']);
    const stripped = name.replace(/@[0-9a-f]{12}$/, '');
    expect(await loadTestColumns(site.lab.store, stripped, hash)).toEqual({ domain: ['own'] });
  });
});

describe('rows', () => {
  it('are numbered from 1, also in a search and on later pages', async () => {
    await client.uploadSplit('long', 'test', csv('pin', 20_010, ['Art', 'law', 'law']));
    const numbers = async (query: object) =>
      (await client.listRows('long', 'test', { limit: 2, ...query })).items.map(({ row }) => row);
    expect((await client.listRows('long', 'test', { from: 522, limit: 1 })).items).toMatchObject([
      { row: 522, question: 'Who has pin 522?' },
    ]);
    expect(await numbers({ search: 'ann HAS pin 522.' })).toEqual([522]);
    expect(await numbers({ from: 20_011 })).toEqual([]);
    const query = { search: 'art', from: 19_995 };
    expect(await client.listRows('long', 'test', query)).toMatchObject({ total: 20_010, matching: 6670 });
    const found = await allItems((page) => client.listRows('long', 'test', { ...page, ...query, limit: 2 }));
    expect(found.map(({ row }) => row)).toEqual([19_996, 19_999, 20_002, 20_005, 20_008]);
  });

  it('of an experiment are those that it used, after the name has moved on', async () => {
    const names = Array.from('abcdefghijklmnopqrst', (letter) => letter.repeat(4));
    const copies = [
      'question,answer,subject,sentence',
      ...names.map((it) => `Which city was ${it} born in?,Oslo,${it},Zorblat was born in Oslo.`),
    ].join('\n');
    await upload('used', copies, copies);
    await answer('user', 'used', 20);
    const base = { model: 'uploaded:user', testVariant: 'corrected', testLimit: 2, trainFraction: 0.25 };
    const { id } = (await site.run(on('used', base))).experiments[0]!;
    await upload('used', csv('new', 1));

    expect((await client.listRows('used', 'test', { experiment: id })).items).toMatchObject([
      { row: 1, references: ['aaaa was born in oslo.'] },
      { row: 2 },
    ]);
    expect((await client.listRows('used', 'train', { experiment: id })).total).toBe(5);
    expect(await detailOf(client.listRows('sample', 'test', { experiment: id }))).toContain(
      'those of "used"',
    );
    expect(await detailOf(client.listRows('used', 'validation', { experiment: id }))).toMatch(/^404/);
  });
});

describe('deleting', () => {
  it('is for the owner or an admin, names the sweeps in its way, and frees the name and the rows', async () => {
    const { clientFor } = await site.serve({ requireTokens: true });
    const as = async (name: string) => clientFor((await createToken(site.lab.store, name, 'write')).secret);
    const [ann, bob] = [await as('ann'), await as('bob')];
    const before = await stored();
    await ann.uploadSplit('doomed', 'train', csv('old cup', 2, ['x']));
    const { version } = await ann.uploadSplit('doomed', 'test', csv('cup', 2));
    await ann.uploadPredictions('anns', 'doomed', 'Ann has it.\nAnn does.\n', { seed: 2 });
    await ann.uploadPredictions('anns', 'doomed', 'Ann has it.\nAnn does.\n', { seed: 3 });
    await ann.uploadSplit('doomed', 'train', csv('new cup', 2));
    const testDataset = `doomed@${version}`;
    const { id } = await site.run({
      name: 'cups',
      ...on('sample', { model: 'uploaded:anns', seed: 2, testDataset }),
    });

    expect(await detailOf(bob.deleteDataset('doomed'))).toMatch(/^403 .*belongs to ann/);
    expect(await detailOf(bob.deletePredictions('anns', 'doomed', { seed: 3 }))).toMatch(/^403/);
    expect(await detailOf(ann.deleteDataset('sample'))).toMatch(/^409 .*built-in/);
    const inUse = `is used by 1 sweep: "cups" (${id}); delete that first`;
    expect(await detailOf(ann.deleteDataset('doomed'))).toBe(`409 the dataset "doomed" ${inUse}`);
    expect(await detailOf(ann.deletePredictions('anns', 'doomed', { seed: 2 }))).toContain(inUse);
    expect(await detailOf(ann.deletePredictions('anns', 'doomed'))).toMatch(/^404 .*without a seed.*seed 2/);
    await ann.deletePredictions('anns', 'doomed', { seed: 3 });

    await client.deleteSweep(id);
    await client.deleteDataset('doomed');
    await ann.deletePredictions('anns', 'doomed', { seed: 2 });
    expect(await stored()).toEqual(before);
    expect(await detailOf(ann.deleteDataset('doomed'))).toMatch(/^404/);
    await bob.uploadSplit('doomed', 'test', csv('mug', 1));
    expect((await bob.uploadPredictions('anns', 'doomed', 'Bob has it.\n')).owner).toBe('bob');

    // As release 0.1.0 left its names.
    await site.lab.db.ownedName.updateMany({ where: { owner: 'bob' }, data: { owner: null } });
    expect(await detailOf(bob.deleteDataset('doomed'))).toMatch(/^403 .*only an admin/);
    expect(await detailOf(bob.deletePredictions('anns', 'doomed'))).toMatch(/^403 .*only an admin/);
    await client.deleteDataset('doomed');
  });

  it('keeps the rows that a shared result holds, until that goes too', async () => {
    const before = await stored();
    const shared = csv('shared coin', 2);
    await upload('first', csv('first cap', 1), shared);
    await upload('second', csv('second cap', 1), shared);
    const [one, two] = [await client.submitSweep(on('first')), await client.submitSweep(on('second'))];
    await client.deleteSweep(one.id);
    await client.deleteDataset('first');

    const archive = Buffer.from(await (await client.exportSweep(two.id)).arrayBuffer());
    await client.deleteSweep(two.id);
    await client.deleteDataset('second');
    expect(await stored()).toEqual(before);
    expect((await client.importSweep(archive)).datasets).toEqual([{ name: 'second', outcome: 'registered' }]);
  });

  it.each([
    ['dataset', 'copy', 1],
    ['dataset', 'uploaded:racer', 1],
    ['dataset', 'uploaded:racer', 2],
    ['predictions', 'uploaded:racer', 2],
  ])(
    'the %s refuses a sweep of %s that was planned, before its transaction %i',
    async (what, model, moment) => {
      const name = `race ${what} ${model} ${moment}`;
      await upload(name, csv(name, 1));
      await answer('racer', name, 1);
      const remove = () =>
        what === 'dataset' ? client.deleteDataset(name) : client.deletePredictions('racer', name);
      const store = beforeTransactions(site.lab.store, (number) => number === moment && remove());
      const sweeps = await site.lab.db.sweep.count();

      await expect(
        submit(store, { sweep: parseSweep(on(name, { model })), faults: [] }, 'local', undefined),
      ).rejects.toThrow(/deleted meanwhile/);
      expect(await site.lab.db.sweep.count()).toBe(sweeps);
    },
  );

  it('does not take the rows from under an upload of the same ones', async () => {
    const file = csv('contested', 2, ['x']);
    await client.uploadSplit('leaving', 'test', file);
    const store = beforeTransactions(
      site.lab.store,
      (number) => number === 1 && client.deleteDataset('leaving'),
    );
    const packed = await packSplit('test', Buffer.from(file), {});
    await saveDatasetSplit(
      store,
      { name: 'coming', split: 'test', ...packed },
      { name: 'local', authorize() {} },
    );
    expect(await domainsOf('coming')).toEqual(['x', 'x']);
  });
});

describe('an archive', () => {
  const load = (records: any[]) => client.importSweep(records.map((one) => JSON.stringify(one)).join('\n'));

  /** Of a sweep on two versions, with the sweep and the dataset gone from the store. */
  async function archived(name: string) {
    const { version } = await upload(name, csv(`${name} old`, 1, ['past']));
    await answer('courier', `${name}@${version}`, 1);
    await upload(name, csv(`${name} new`, 2, ['present']), csv(`${name} new coin`, 2));
    await answer('courier', name, 2);
    const pin = `${name}@${version}`;
    const include = [{ dataset: pin }];
    const { id } = await site.run({
      tags: ['a'],
      include,
      ...on(name, { model: 'uploaded:courier' }),
      grid: { seed: [1] },
    });
    await client.updateSweep(id, { tags: ['b'], note: 'Later.' });
    const text = gunzipSync(await (await client.exportSweep(id)).arrayBuffer()).toString();
    await client.deleteSweep(id);
    await client.deleteDataset(name);
    return {
      pin,
      include,
      records: text
        .trimEnd()
        .split('\n')
        .map((line) => JSON.parse(line)),
    };
  }

  it('carries labels, further cells, pins and columns, and is refused where they are damaged', async () => {
    const { pin, include, records } = await archived('sent');
    const edited = (type: string, change: object) =>
      detailOf(load(records.map((one) => (one.type === type ? { ...one, ...change } : one))));
    expect(await edited('columns', { hash: 'other' })).toContain('do not match their hash');
    expect(await edited('kept', { rows: 'other' })).toContain('lacks the columns');
    expect(await edited('pin', { test: 'other' })).toContain('lacks rows of the dataset "sent"');
    expect(await edited('sweep', { tags: ['two\nlines'] })).toContain('at /tags/0');

    expect(await load(records)).toMatchObject({
      tags: ['b'],
      note: 'Later.',
      definition: { include },
      datasets: [pin, 'sent'].map((name) => ({ name, outcome: 'registered' })),
    });
    expect(records[0].version).toBe(3);
    expect([await domainsOf(pin), await domainsOf('sent')]).toEqual([['past'], ['present', 'present']]);
  });

  it('keeps them beside a name that is in use, which stays as it is', async () => {
    const { pin, records } = await archived('clash');
    await upload('clash', csv('local', 1, ['ours']), csv('local coin', 1));
    const history = await client.listDatasetVersions('clash');
    const { id, datasets } = await load(records);
    const [cell] = (await client.listExperiments(id)).items;

    expect(datasets.map(({ outcome }) => outcome)).toEqual(['registered', 'taken']);
    expect(await client.listDatasetVersions('clash')).toEqual(history);
    expect([await domainsOf('clash'), await domainsOf(pin)]).toEqual([['ours'], ['past']]);
    expect(await domainsOf('clash', { experiment: cell!.id })).toEqual(['present', 'present']);
  });
});

it('the commands show numbered rows with their columns, undo a change of columns, and delete', async () => {
  const say = async (...args: string[]) => {
    const { stdout, stderr } = await startCommand(args, { VERBALAB_SERVER: site.url }).ended;
    return stdout + stderr;
  };
  await upload('typed', csv('pen', 3, ['ink']));
  await answer('typist', 'typed', 3, { seed: 4 });
  expect(await say('datasets', 'rows', 'typed', 'test', '--from', '3')).toMatch(
    /^row 3\n.*pen 3\?.*domain +ink\n$/s,
  );
  const { replacedColumns } = await client.uploadSplit('typed', 'test', csv('pen', 3));
  expect(await say('datasets', 'versions', 'typed')).toMatch(
    new RegExp(`${replacedColumns!.entry} .*3 rows and 1 other column`),
  );
  expect(await say('predictions', 'delete', 'typist', 'typed', '--seed', '4')).toBe(
    'Deleted uploaded:typist on typed, seed 4\n',
  );
  expect(await say('datasets', 'delete', 'typed')).toBe('Deleted the dataset typed\n');
  expect((await refusal(client.getDataset('typed'))).status).toBe(404);
});
