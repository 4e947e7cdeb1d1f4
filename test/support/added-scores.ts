/** Uploaded systems with scores beyond the five, which are written as a worker or a rater would leave them. */
import { variantOf } from '../../lib/metrics/added.ts';
import { recordAddedScore } from '../../lib/store/added-scores.ts';
import { transact } from '../../lib/store/database/transaction.ts';
import type { Site } from '../api/server.ts';

/** The third test row has no sentence, so a prediction's place and its index differ. */
export const INDEXES = Array.from({ length: 25 }, (_, index) => index).filter((index) => index !== 2);

const sentenceOf = (index: number) => `the river of town ${index} is the long one`;

export async function uploadRivers(site: Site, seeds = [1, 2]) {
  const lines = (rows: object[]) => rows.map((row) => JSON.stringify(row)).join('\n');
  const rowOf = (index: number) => ({
    question: `which river has town ${index}?`,
    answer: 'the long one',
    sentence: index === 2 ? '' : sentenceOf(index),
    part: index < 10 ? 'north' : 'south',
  });
  const rows = Array.from({ length: 25 }, (_, index) => rowOf(index));
  await site.client.uploadSplit('rivers', 'train', lines([rowOf(0), rowOf(99)]));
  await site.client.uploadSplit('rivers', 'test', lines(rows));
  for (const system of ['weak', 'strong']) {
    for (const seed of seeds) {
      const kept = (index: number) => (system === 'weak' ? 4 : 6) + ((index + seed) % 3);
      const outputs = rows.map((_, index) => sentenceOf(index).split(' ').slice(0, kept(index)).join(' '));
      await site.client.uploadPredictions(system, 'rivers', outputs.join('\n'), { seed });
    }
  }
  return { base: { dataset: 'rivers' }, grid: { model: ['uploaded:weak', 'uploaded:strong'], seed: seeds } };
}

export const ENTAILED = [100, 0.9, 0.06, 0.04];
export const NEUTRAL = [0, 0.3, 0.6, 0.1];
export const CONTRADICTED = [0, 0.02, 0.08, 0.9];

/** With `settings`, the experiment is first made to ask for the metric. */
export async function addScore(
  { lab: { store } }: Site,
  id: string,
  name: string,
  rowOf: (index: number) => number[] | null,
  { settings, ...facts }: { settings?: object; signature?: string; rating?: object } = {},
) {
  const { evaluationId, spec: before } = await store.db.experiment.findUniqueOrThrow({ where: { id } });
  const spec: any = { ...(before as object), ...settings };
  if (settings) spec.metrics = [...new Set([...(spec.metrics ?? []), name])];
  await store.db.experiment.update({ where: { id }, data: { spec } });
  const added = {
    name,
    variant: variantOf(name, spec),
    signature: `of:${name}`,
    rows: INDEXES.map(rowOf),
    ...facts,
  };
  await transact(store, (tx) => recordAddedScore(tx, evaluationId, added));
}
