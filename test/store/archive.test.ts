import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { gunzipSync, gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, test } from 'vitest';
import { readShipped } from '../../lib/datasets/builtin.ts';
import { packRows } from '../../lib/datasets/pack.ts';
import { readDataset } from '../../lib/datasets/readers/read.ts';
import { splitStatistics } from '../../lib/datasets/statistics.ts';
import { MAIN_SPLITS } from '../../lib/domain/dataset.ts';
import { scoresOf } from '../../lib/metrics/scores.ts';
import { packagePath } from '../../lib/platform/paths.ts';
import { exportSweep } from '../../lib/store/archive/export.ts';
import { importSweep } from '../../lib/store/archive/import.ts';
import { saveDatasetSplit } from '../../lib/store/sweeps/datasets.ts';
import { deleteSweep } from '../../lib/store/sweeps/delete.ts';
import { retrySweep } from '../../lib/store/sweeps/retry.ts';
import { useCluster } from '../support/cluster.ts';
import { beforeTransactions } from '../support/interleave.ts';
import { type Lab, openLab } from '../support/lab.ts';
import { hasServers } from '../support/servers.ts';
import { until } from '../support/until.ts';

const cluster = useCluster();

const load = (lab: Lab, bytes: Buffer) =>
  importSweep(lab.store, Readable.from([bytes]), { owner: 'importer' });
const linesOf = (archive: Buffer) => gunzipSync(archive).toString().trimEnd().split('\n');

describe.skipIf(!hasServers)('a sweep exported from the embedded stack', () => {
  const grid = { seed: [1, 2, 3], protocol: ['standard', 'published'] };
  const base = { dataset: 'mine', epochs: 2, evalEvery: 1 };
  let archive: Buffer;
  let id: string;
  let exported: Awaited<ReturnType<Lab['results']>>;

  async function upload(lab: Lab) {
    for (const split of MAIN_SPLITS) {
      const { rows } = readDataset(readShipped(split));
      const file = { ...packRows(rows), statistics: splitStatistics(rows) };
      await saveDatasetSplit(lab.store, { name: 'mine', split, ...file }, { name: 'local', authorize() {} });
    }
  }

  // Seed 1 has succeeded, seed 2 has diverged, and seed 3 is still running.
  beforeAll(async () => {
    const lab = await openLab();
    try {
      await upload(lab);
      ({ id } = await lab.submit(grid, base));
      await lab.startWorker({ script: { 2: { at: { 1: 'nan' } }, 3: { at: { 1: 600_000 } } } });
      await until('the last seed runs', () => lab.trace('step').some(({ seed }) => seed === 3));
      archive = await buffer(exportSweep(lab.store, id));
      exported = await lab.results(id);
      await expect(buffer(exportSweep(lab.store, 'sw_none'))).rejects.toThrow('there is no sweep');
    } finally {
      await lab.close();
    }
  });

  test('arrives whole on a server, where a retry runs only what is missing', async () => {
    const lab = await cluster.lab();
    expect(await load(lab, archive)).toEqual({
      id,
      datasets: [{ name: 'mine', outcome: 'registered' }],
      notes: [],
      merged: false,
    });

    const imported = await lab.results(id);
    expect(imported.map(({ status }) => status).join()).toBe(
      'succeeded,succeeded,failed,failed,cancelled,cancelled',
    );
    const content = ({ key, result, error, attemptId, predictions }: (typeof imported)[number]) => [
      [key, result, error, attemptId],
      predictions.map((prediction) => ({ ...prediction, evaluationId: 0 })),
    ];
    expect(imported.map(content)).toEqual(exported.map(content));
    expect([await lab.db.curvePoint.count(), await lab.db.lossPoint.count()]).toEqual([2, 10]);
    expect(await lab.db.job.count()).toBe(0);
    expect(linesOf(await buffer(exportSweep(lab.store, id)))).toEqual(linesOf(archive));
    await expect(load(lab, archive)).rejects.toThrow(`the sweep ${id} is here already`);

    await retrySweep(lab.store, id);
    await lab.startWorker({ script: {} });
    expect(await lab.finished(id)).toBe('succeeded');
    expect(lab.trace('open').map(({ seed }) => seed)).toEqual([2, 3]);
  });

  test('spares the server the work that it was waiting to do, even when unpacked and saved on Windows', async () => {
    const lab = await cluster.lab();
    await upload(lab);
    const waiting = await lab.submit({ ...grid, seed: [1] }, base);
    await load(lab, Buffer.from(`\ufeff${linesOf(archive).join('\r\n')}\r\n\r\n`));

    expect(await lab.statusOf(waiting.id)).toBe('succeeded');
    expect(await lab.db.job.count()).toBe(0);
  });

  // Three trainings and six evaluations are stored, each in a transaction, before the sweep is.
  test.each([
    ['trainings', 4],
    ['results', 10],
  ])('arrives whole although a deletion takes its %s meanwhile', async (_, moment) => {
    const lab = await cluster.lab();
    await upload(lab);
    const sharing = await lab.submit({ ...grid, seed: [1] }, base);
    const store = beforeTransactions(
      lab.store,
      (number) => number === moment && deleteSweep(lab.store, sharing.id),
    );
    await importSweep(store, Readable.from([archive]), { owner: 'importer' });

    expect(await lab.db.sweep.count()).toBe(1);
    expect(linesOf(await buffer(exportSweep(lab.store, id))).toSorted()).toEqual(linesOf(archive).toSorted());
  });

  test('changes nothing when it is damaged, and the error names the cause', async () => {
    const lab = await cluster.lab();
    const edited = (edit: (text: string) => string) => gzipSync(edit(gunzipSync(archive).toString()));
    const without = (type: string) =>
      edited((text) => text.replace(new RegExp(`\\{"type":"${type}".*\\n`), ''));
    const cases: [Buffer, string | RegExp][] = [
      [Buffer.alloc(0), 'not a sweep archive'],
      [Buffer.from('question,answer\n'), 'not a sweep archive'],
      [gzipSync(Buffer.alloc(5e6)), 'not a sweep archive'],
      [archive.subarray(0, -20), 'damaged: unexpected end of file'],
      [edited((text) => text.replace('"version":1', '"version":4')), 'has version 4'],
      [edited((text) => text.replace('"version":1', '"version":"1"')), 'version is not a number'],
      [
        edited((text) => text.replace('"stopReason":"end"', '"stopReason":7')),
        /line \d+, at \/rows\/0\/stopReason/,
      ],
      [edited((text) => text.replace('"index":1,', '"index":0,')), 'surplus prediction'],
      [edited((text) => text + text), 'damaged'],
      [without('sweep'), 'lacks its sweep'],
      [without('end'), 'cut short'],
      [without('predictions'), 'lacks 40 predictions'],
      [without('training'), 'lacks the training'],
      [without('dataset'), 'lacks rows of the dataset "mine"'],
      [without('experiment'), 'should hold 6 distinct experiments'],
    ];
    for (const [bytes, cause] of cases) await expect(load(lab, bytes)).rejects.toThrow(cause);
    expect([await lab.db.training.count(), await lab.db.datasetFile.count()]).toEqual([0, 0]);
  });
});

test.skipIf(!hasServers)('an archive of version 1 stays readable', async () => {
  const lab = await cluster.lab();
  const { id } = await load(
    lab,
    readFileSync(packagePath('test', 'fixtures', 'archives', 'version-1.jsonl')),
  );

  expect(await lab.statusOf(id)).toBe('succeeded');
  const { predictions, result } = (await lab.results(id))[0]!;
  expect(predictions).toHaveLength(2);
  expect(result.scores).toEqual(scoresOf(predictions.map(({ statistics }) => statistics as any)));
});
