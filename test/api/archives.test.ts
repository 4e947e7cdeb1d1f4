import { createHash, randomBytes } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { describeExperiments } from '../../apps/cli/describe.ts';
import { allItems } from '../../lib/client/index.ts';
import { PIECE_BYTES, readDatasetFile, saveDatasetFile } from '../../lib/store/sweeps/dataset-files.ts';
import { openSite, refusal, type Site } from './server.ts';

let site: Site;
beforeAll(async () => void (site = await openSite()));
afterAll(() => site.close());

const csv = (...cities: string[]) =>
  [
    'question,answer,sentence',
    ...cities.map((city, at) => `Which city is ${at}?,${city},The city is ${city}.`),
  ].join('\n');
const TRAIN = csv('Accra', 'Bern');
const sweepOn = (dataset: string) => ({ base: { model: 'uploaded:rival', dataset } });
const HEADER = gzipSync('{"format":"verbalab-rows","version":1}\n');

/** The records of a sweep's archive, with the sweep and its dataset gone from the store. */
async function archived(name: string, train = TRAIN): Promise<any[]> {
  const { client } = site;
  await client.uploadSplit(name, 'train', train);
  await client.uploadSplit(name, 'test', csv('Cairo', 'Doha'));
  await client.uploadPredictions('rival', name, `It is Cairo, says ${name}.\nThe city is Doha.\n`);
  const { id } = await client.submitSweep(sweepOn(name));
  const text = gunzipSync(await (await client.exportSweep(id)).arrayBuffer()).toString();
  await client.deleteSweep(id);
  await client.deleteDataset(name);
  return text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
}

const load = (records: any[]) =>
  site.client.importSweep(records.map((one) => JSON.stringify(one)).join('\n'));

describe('an edited archive is refused, and changes nothing', () => {
  let records: any[];
  beforeAll(async () => void (records = await archived('edited')));

  const content = (dataset: any) => Buffer.from(dataset.content, 'base64');
  const noRows = '{"question":7}\n';

  it.each<[string, (parts: any) => unknown]>([
    ['has 99.9 at /result/scores/bleu/score', ({ result }) => (result.scores.bleu.score = 99.9)],
    ['at /result/scores/meteor/score', ({ result }) => (result.scores.meteor.score += 1e-6)],
    ['at /result/scores/ter/signature', ({ result }) => (result.scores.ter.signature = 'other')],
    [
      'at /result/subsets/unseenAnswers/scores/chrf',
      ({ result }) => result.subsets.unseenAnswers.scores.chrf.score++,
    ],
    ['at /result/subsets/unleaked/rows', ({ result }) => result.subsets.unleaked.rows++],
    ['at /result/diagnostics/truncated', ({ result }) => (result.diagnostics.truncated = 0.5)],
    ['at /result/leakedQuestions', ({ result }) => result.leakedQuestions++],
    ['at /predictions/0/sentenceBleu', ({ rows }) => (rows[0].sentenceBleu = 50)],
    ['at /predictions/1/statistics/ter,', ({ rows }) => rows[1].statistics.ter.pop()],
    // The sums stay as they were, but not what a significance test draws.
    [
      'at /predictions/0/statistics/bleu/2',
      ({ rows }) => [rows[0].statistics.bleu[2]++, rows[1].statistics.bleu[2]--],
    ],
    ['at /predictions/0/statistics/bleu/0', ({ rows }) => (rows[0].hypothesis += ' more')],
    ['cannot be scored: example 2 has no reference', ({ rows }) => (rows[1].references = [])],
    [
      'unexpected end of file',
      ({ dataset }) => (dataset.content = content(dataset).toString('base64', 0, 90)),
    ],
    ['do not match their hash', ({ dataset }) => (dataset.content = HEADER.toString('base64'))],
    [
      'line 1 is not a row',
      ({ dataset }) => {
        dataset.content = Buffer.concat([HEADER, gzipSync(noRows)]).toString('base64');
        dataset.hash = createHash('sha256').update(noRows).digest('hex');
      },
    ],
    ['a piece of no dataset', ({ copy }) => copy.splice(-1, 0, { type: 'piece', content: '' })],
  ])('with the cause: %s', async (cause, edit) => {
    const copy = structuredClone(records);
    const first = (type: string) => copy.find((record) => record.type === type);
    edit({
      copy,
      result: first('evaluation').result,
      rows: first('predictions').rows,
      dataset: first('dataset'),
    });

    expect(await refusal(load(copy))).toMatchObject({ status: 400, detail: expect.stringContaining(cause) });
    expect([await site.lab.db.training.count(), await site.lab.db.datasetFile.count()]).toEqual([0, 0]);
  });
});

it('an imported result is marked, also in a later sweep that reuses it, and one computed here is not', async () => {
  const { client } = site;
  const { id } = await load(await archived('marked'));
  const later = await client.submitSweep({ ...sweepOn('marked'), grid: { chrfWordOrder: [2, 0] } });
  const cells = (await client.listExperiments(later.id)).items;

  expect((await client.listExperiments(id)).items).toMatchObject([{ provenance: { imported: true } }]);
  expect(cells.map(({ provenance }) => provenance.imported)).toEqual([true, false]);
  expect(describeExperiments(cells).match(/succeeded( \(imported\))?/g)).toEqual([
    'succeeded (imported)',
    'succeeded',
  ]);
  expect((await client.getTable(later.id, 'custom')).warnings).toContain(
    'Imported from an archive, and not computed here: 1 of 2 results.',
  );
  const again = await client.compareExperiments(cells[0]!.id, { baseline: cells[0]!.id });
  expect(again.warnings).toContain(
    "The baseline's result was imported from an archive, and not computed here.",
  );
});

it("a result's warnings travel in version 2, and must be texts", async () => {
  const { client } = site;
  const records = await archived('warned');
  const { result } = records.find(({ type }) => type === 'evaluation');
  expect(records[0].version).toBe(1);

  result.warnings = [7];
  expect((await refusal(load(records))).detail).toContain('at /result/warnings/0');
  result.warnings = ['The outputs hold <pad>.'];
  const { id } = await load(records);
  const lines = gunzipSync(await (await client.exportSweep(id)).arrayBuffer())
    .toString()
    .trimEnd()
    .split('\n');
  const again = lines.map((line) => JSON.parse(line));
  expect([again[0].version, again.find(({ type }) => type === 'evaluation').result]).toEqual([2, result]);
  await client.deleteSweep(id);
});

describe("an archive's dataset", () => {
  it('gets its name where that is free, with statistics that are counted here', async () => {
    const records = await archived('free', csv('Lima', 'Oslo', 'Riga'));
    for (const record of records) if (record.type === 'dataset') record.statistics = {};

    expect((await load(records)).datasets).toEqual([{ name: 'free', outcome: 'registered' }]);
    const listed = (await allItems((page) => site.client.listDatasets(page))).find(
      ({ name }) => name === 'free',
    )!;
    expect(listed.owner).toBe('local');
    const file = await site.lab.db.datasetFile.findUniqueOrThrow({ where: { hash: listed.hashes.train! } });
    expect(file.statistics).toMatchObject({ rows: 3 });
    expect((await site.client.dryRun({ base: { model: 'copy', dataset: 'free' } })).cells).toHaveLength(1);
  });

  it.each([
    ['present', TRAIN],
    ['taken', csv('Quito')],
  ])('leaves a name as it is, and says that it is %s', async (outcome, train) => {
    const records = await archived(outcome);
    const { hash } = await site.client.uploadSplit(outcome, 'train', train);
    await site.client.uploadSplit(outcome, 'test', csv('Cairo', 'Doha'));

    expect(await load(records)).toMatchObject({
      status: 'succeeded',
      datasets: [{ name: outcome, outcome }],
    });
    expect((await site.client.getDataset(outcome)).hashes.train).toBe(hash);
  });

  it.each([
    ['an upload', () => site.client.uploadSplit('healed', 'train', csv('Male'))],
    ['an archive', (records: any[]) => load(records)],
  ])('that an earlier release stored cut is healed by %s', async (way, heal) => {
    const { client, lab } = site;
    const name = way.replace(' ', '-');
    const records = await archived(name, csv('Male'));
    const { hash } = await client.uploadSplit(name, 'train', csv('Male'));
    const bytes = (await readDatasetFile(lab.store, hash)).subarray(0, -9);
    await saveDatasetFile(lab.store, { hash, bytes, statistics: {} as any });
    expect((await refusal(client.listRows(name, 'train'))).detail).toMatch(/cannot be read.*upload it again/);

    await heal(records);
    expect((await client.listRows(name, 'train')).items).toMatchObject([{ answer: 'Male' }]);
    const file = await lab.db.datasetFile.findUniqueOrThrow({ where: { hash } });
    expect(file.statistics).toMatchObject({ rows: 1 });
  });

  it('that is large crosses the database and the archive in pieces', async () => {
    const queries = Array.from({ length: 750 }, () => randomBytes(6000).toString('base64'));
    const lines = queries.map((query) => `Which city?,Rome,It is Rome.,${query}`);
    const records = await archived('large', ['question,answer,sentence,query', ...lines].join('\n'));
    const lengths = records.flatMap(({ content }) => (content ? Buffer.byteLength(content, 'base64') : []));
    expect([records[0].version, Math.max(...lengths)]).toEqual([2, PIECE_BYTES]);

    const lacking = records.filter(({ type }) => type !== 'piece');
    expect((await refusal(load(lacking))).detail).toContain('cannot be read');
    await load(records);
    const rows = await allItems((page) => site.client.listRows('large', 'train', page));
    expect(rows.map(({ query }) => query)).toEqual(queries);
  });
});
