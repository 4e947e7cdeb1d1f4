import { expect, it } from 'vitest';
import { namer } from '../../lib/client/names.ts';
import { completeSpec } from '../../lib/domain/spec.ts';

const RECIPE = { epochs: 10, batchSize: 32, learningRate: 0.0001, warmupSteps: 0, clipNorm: 1 };

function experiment(settings: object, { train = 'aaaa', test = 'bbbb', modelRevision = 'cccc' } = {}): any {
  return {
    spec: completeSpec({ model: 't5-small', dataset: 'quiz', ...settings }, RECIPE),
    provenance: { trainData: { train }, testData: { test }, modelRevision },
  };
}

const namesOf = (experiments: any[], axes?: any[]) => experiments.map(namer(experiments, axes));

it('names a result of any sweep by what is not a default', () => {
  expect(namesOf([experiment({ protocol: 'published' }), experiment({ masking: 'none', beams: 4 })])).toEqual(
    ['t5-small quiz masking=answer protocol=published', 't5-small quiz masking=none beams=4'],
  );
});

it("gives a model's recipe only where that model has several", () => {
  const all = [
    experiment({}),
    experiment({ epochs: 3 }),
    experiment({ model: 'copy', epochs: 0, batchSize: 1 }),
  ];
  expect(namesOf(all, [])).toEqual(['t5-small epochs=10', 't5-small epochs=3', 'copy']);
});

it('tells apart what has equal settings, or folders with one last part', () => {
  const versions = [
    experiment({}),
    experiment({}, { test: 'dddd' }),
    experiment({}, { modelRevision: 'eeee' }),
  ];
  expect(namesOf(versions, ['model'])).toEqual([
    't5-small quiz test@bbbb revision@cccc',
    't5-small quiz test@dddd revision@cccc',
    't5-small quiz test@bbbb revision@eeee',
  ]);
  const folders = ['/a/last', '/b/last', '/b/best'].map((model) => experiment({ model }));
  expect(namesOf(folders, [])).toEqual(['/a/last', '/b/last', 'best']);
});
