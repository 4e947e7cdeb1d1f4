import fc from 'fast-check';
import { expect, test } from 'vitest';
import { prepareTest } from '../../lib/datasets/test-items.ts';
import { MARKERS, type Marker } from '../../lib/domain/marked-text.ts';
import { ENGINE_VERSION } from '../../lib/domain/plan.ts';
import { completeSpec } from '../../lib/domain/spec.ts';
import { scoreOutputs } from '../../lib/evaluation/score-outputs.ts';
import { causesOf } from '../../lib/evaluation/verify/causes.ts';
import { checkOf } from '../../lib/evaluation/verify/check.ts';
import { checkTraining } from '../../lib/evaluation/verify/repeat.ts';
import { checkScoring } from '../../lib/evaluation/verify/rescore.ts';
import { CODE_VERSION } from '../../lib/platform/version.ts';

const ROWS = [
  { question: 'Who wrote Emma?', answer: 'Austen', references: ['Austen wrote Emma.'], subject: 'Emma' },
  {
    question: 'Where is Oslo?',
    answer: 'Norway',
    references: ['It is in [Norway].', '[Norway].'],
    bracketed: true,
  },
  { question: 'What is [answer]?', answer: 'a marker', references: ['[answer] is a marker.'] },
];
const own = { name: 'own', origin: 'uploaded', train: 'a', test: 'b' };
const seen = { questions: new Set<string>(), answers: new Set(['austen']) };
const plain = ROWS.map(() => ['it is ', { marker: 'answer' }, '.']);

function evaluate(settings: object = {}, templates: any[] = plain) {
  const spec = completeSpec({ model: 't5-small', dataset: 'own', ...settings });
  const { items } = prepareTest(ROWS, spec);
  const outputs = templates.map((template, at) => ({
    template,
    stopReason: 'end' as const,
    damaged: at === 1,
  }));
  const stored: any = scoreOutputs(items, outputs, spec, { seen, canWrite: (text) => text.length < 19 });
  const provenance = {
    trainData: own,
    testData: own,
    codeVersion: CODE_VERSION,
    engineVersion: ENGINE_VERSION,
    modelRevision: '1',
    imported: false,
  };
  const experiment: any = { spec, provenance, scores: stored.result.scores, attempts: [], training: null };
  return { experiment, stored, data: { items, seen } };
}

test('whatever a model wrote, its honest result is equal', () => {
  const markers = Object.keys(MARKERS) as Marker[];
  const text = fc.constantFrom('it is ', 'Oslo', ' ', '.', '[', ']', '[answer]', ' [entity] ', 'norway');
  // As a tokenizer gives them: no two strings in a row.
  const part = fc.tuple(fc.array(text, { maxLength: 3 }), fc.constantFrom(...markers));
  const template = fc
    .tuple(fc.array(part, { maxLength: 2 }), text)
    .map(([parts, end]) => [...parts.flatMap(([texts, marker]) => [texts.join(''), { marker }]), end]);
  const settings = fc.record({
    masking: fc.constantFrom('answer', 'none', 'answer+entity', 'target'),
    case: fc.constantFrom('lower', 'keep'),
    scoreCase: fc.constantFrom('ignore', 'match'),
    protocol: fc.constantFrom('standard', 'published'),
    scoreOn: fc.constantFrom('sentence', 'template'),
  });
  const property = fc.property(settings, fc.tuple(template, template, template), (chosen, templates) => {
    const { experiment, stored, data } = evaluate(chosen, templates);
    expect(checkScoring(experiment, stored, data).differs).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test.for<[string, number | undefined, (stored: any) => unknown]>([
  ['test rows', 2, ({ predictions }) => predictions.splice(1, 1)],
  ['test rows', 8, ({ predictions }) => predictions.push({ ...predictions[0], index: 7 })],
  ['test rows', 1, ({ predictions }) => predictions.splice(0)],
  ['questions and answers', 3, ({ predictions }) => (predictions[2].answer = 'else')],
  ['references', 2, ({ predictions }) => predictions[1].references.push('it is norway.')],
  ['scored sentences', 1, ({ predictions }) => (predictions[0].hypothesis = 'austen wrote emma.')],
  ['scored sentences', 1, ({ predictions }) => (predictions[0].template = '[answer] wrote emma.')],
  ['flags', 1, ({ predictions }) => (predictions[0].flags.answerSeenInTraining = false)],
  ['statistics', 2, ({ predictions }) => predictions[1].statistics.ter[0]++],
  ['statistics', 2, ({ predictions }) => delete predictions[1].statistics.ter],
  ['statistics', 3, ({ predictions }) => predictions[2].sentenceBleu++],
  ['scores', undefined, ({ result }) => (result.scores.chrf.score += 1e-6)],
  ['scores', undefined, ({ result }) => (result.scores.bleu.signature = 'other')],
  ['counts and shares', undefined, ({ result }) => (result.diagnostics.truncated = 0.5)],
  ['subsets', undefined, ({ result }) => result.subsets.unseenAnswers.scores.meteor.score++],
])('altered %s are found (%#)', ([what, row, alter]) => {
  const { experiment, stored, data } = evaluate();
  alter(stored);
  const { outcome, differs } = checkScoring(experiment, stored, data);
  expect([outcome, differs[0]!.what, (differs[0]!.differences[0] as any).row]).toEqual([
    'differs',
    what,
    row,
  ]);
});

test('other rows do not pass under the name of a built-in dataset', () => {
  const { experiment, stored, data } = evaluate({ testDataset: 'vquanda' });
  expect(checkScoring(experiment, stored, data).differs).toMatchObject([
    { what: 'data hashes', differences: [{ field: 'testData.test', stored: 'b' }] },
  ]);
});

test('what cannot be checked is named, and is not called equal', () => {
  const { experiment, stored } = evaluate();
  stored.result.scores.newer = { score: 99, signature: '' };
  const check = checkScoring(experiment, stored, { lacking: 'no network' });
  expect(check).toMatchObject({
    outcome: 'incomplete',
    unchecked: [{ reason: 'no network' }, { what: 'newer' }],
  });
  expect(check.equal).toEqual(['statistics', 'scores', 'counts and shares', 'subsets']);
  stored.result.scores.bleu.score++;
  expect(checkScoring(experiment, stored, { lacking: 'no network' }).outcome).toBe('differs');
});

test('the first loss of a resumed run is no difference, and a later one is', () => {
  const { experiment, stored } = evaluate();
  const losses = (...values: number[]) => values.map((loss, at) => ({ step: 10 * (at + 1), loss }));
  const found: any = { provenance: {}, summary: null, losses: losses(3, 2, 1), curve: [], scored: stored };
  const curves = { loss: losses(3, 1.9, 1.5), scores: [] };
  const resumed = { ...experiment, attempts: [{ resumedFromStep: null }, { resumedFromStep: 14 }] };
  expect(checkTraining(resumed, { ...stored, curves }, found, []).differs).toEqual([
    { what: 'losses', differences: [{ field: 'loss at step 30', stored: 1.5, found: 1, by: -0.5 }] },
  ]);
});

test('each stage is explained by what can affect it', () => {
  const { experiment } = evaluate({ precision: 'bf16' });
  const ranOn = { device: 'cpu Some Chip, 2 threads', engine: 'tensorflow 2' };
  const attempt = { ...ranOn, number: 1, trains: true, resumedFromStep: null, error: null };
  const kinds = (stage: any, attempts: object[], provenance = {}, revision = '1') =>
    causesOf(
      { ...experiment, attempts, provenance: { ...experiment.provenance, ...provenance } },
      { ...checkOf(stage, []), ranOn: stage === 'score' ? null : ranOn },
      revision,
    ).map((cause) => cause.split(':')[0]);
  const elsewhere = [
    { ...attempt, device: 'cpu Other Chip, 16 threads', engine: 'xla 1', resumedFromStep: 5 },
  ];
  const older = {
    imported: true,
    codeVersion: '0.0.1',
    testData: { ...own, name: 'sample', origin: 'builtin' },
  };

  expect(kinds('train', [attempt])).toEqual([]);
  expect(kinds('score', elsewhere, older)).toEqual(['import', 'code', 'data']);
  expect(kinds('decode', elsewhere)).toEqual(['engine', 'device', 'threads', 'precision']);
  expect(kinds('train', elsewhere)).toEqual(['engine', 'device', 'threads', 'precision', 'resumed']);
  expect(kinds('decode', [attempt], { engineVersion: 0 }, '2')).toEqual(['code', 'model revision']);
});
