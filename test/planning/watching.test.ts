import { expect, test } from 'vitest';
import { builtinVersion } from '../../lib/datasets/builtin.ts';
import { GROUPS } from '../../lib/domain/settings.ts';
import { completeSpec, settingsOf } from '../../lib/domain/spec.ts';
import { bestOf, isOutOfPatience } from '../../lib/domain/watching.ts';
import { NO_TRAINING } from '../../lib/models/family.ts';
import { trainingKey } from '../../lib/planning/keys.ts';
import { objectionsToWatching } from '../../lib/planning/watching.ts';

const sample = builtinVersion('sample')!;
const specOf = (cell: object) =>
  completeSpec({ model: 'rnn', dataset: 'sample', epochs: 3, ...cell }, NO_TRAINING);

test('keepBest and patience are refused without validation data, where anything is trained', () => {
  const refused = (cell: object, data = sample) =>
    objectionsToWatching(specOf({ keepBest: 'bleu', patience: 2, ...cell }), data).map(
      ({ setting }) => setting,
    );
  expect(refused({})).toEqual(['keepBest', 'patience']);
  expect(refused({ keepBest: null, evalEvery: 1 })).toEqual(['patience']);
  expect(refused({ validationFraction: 0.1 })).toEqual([]);
  expect(refused({}, { ...sample, validation: 'a' })).toEqual([]);
  expect(refused({ model: 'copy' })).toEqual([]);
});

test('the validation split joins the key of a training that watches it, and of no other', () => {
  const keysOver = (cell: object, split: string) =>
    new Set(
      ['a', 'b'].map((hash) => {
        const settings = settingsOf(specOf(cell), GROUPS.training);
        const data = { ...sample, validation: 'v', [split]: hash };
        return trainingKey({ settings, data, modelRevision: '1', engineVersion: 1 }, 'rnn');
      }),
    ).size;
  const cells = [{}, { keepBest: 'loss' }, { patience: 1 }];
  expect(cells.map((cell) => keysOver(cell, 'validation'))).toEqual([1, 2, 2]);
  expect(cells.map((cell) => keysOver(cell, 'test'))).toEqual([1, 1, 1]);
});

test("a gain is in the metric's own direction, and a tie is none", () => {
  const points: any[] = [2, 1, 3, 3, 1].map((score, at) => ({
    epoch: at + 1,
    loss: score,
    scores: { bleu: { score }, ter: { score } },
  }));
  const kept = (['bleu', 'ter', 'loss', null] as const).map(
    (keepBest) => bestOf(points, { keepBest, patience: 1 })!.epoch,
  );
  expect(kept).toEqual([3, 2, 2, 2]);
  const stops = [1, 2, 3].map((patience) => isOutOfPatience(points, { keepBest: 'bleu', patience }));
  expect(stops).toEqual([true, true, false]);
});
