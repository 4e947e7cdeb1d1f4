import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { useStore } from '../support/cluster.ts';
import { modelFixture } from '../support/models.ts';
import { until } from '../support/until.ts';
import { startCommand } from './command.ts';

const store = useStore();

test('`run --slots 2` trains two cells at once', async () => {
  const lab = await store.lab();
  const base = { model: modelFixture('tiny-t5'), dataset: 'sample', epochs: 1000 };
  writeFileSync(join(lab.home, 'sweep.json'), JSON.stringify({ base, grid: { seed: [1, 2] } }));
  const env = { ...lab.env, VERBALAB_MODEL_ROOTS: modelFixture() };
  const run = startCommand(['run', 'sweep.json', '--slots', '2'], env, lab.home);
  onTestFinished(async () => {
    run.ctrlC();
    await run.ended;
  });
  const running = () => lab.db.attempt.findMany({ where: { status: 'running' }, orderBy: { slot: 'asc' } });
  await until('both train', async () => (await running()).length === 2);
  expect((await running()).map(({ slot }) => slot)).toEqual([0, 1]);
});
