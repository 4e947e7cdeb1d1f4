import { isDeepStrictEqual } from 'node:util';
import { builtinVersion } from '../../datasets/builtin.ts';
import { loadRows } from '../../datasets/load.ts';
import { prepareTest, type TestItem } from '../../datasets/test-items.ts';
import { prepareTraining } from '../../datasets/training.ts';
import type { Scored } from '../../domain/attempt.ts';
import type { DataSource } from '../../domain/dataset.ts';
import type { Experiment } from '../../domain/experiment.ts';
import { readingsOf } from '../../domain/marked-text.ts';
import type { Prediction } from '../../domain/results.ts';
import type { Spec } from '../../domain/spec.ts';
import { isUploaded } from '../../domain/upload.ts';
import { realize, seenIn, type Realized, type Seen, withOutputFlags } from '../realize.ts';
import { scorePredictions } from '../score-outputs.ts';
import { asSentences } from '../score-upload.ts';
import { checkOf, type Check, type Difference, type Finding, type RowDifference } from './check.ts';
import { Comparer } from './differences.ts';

/** What the dataset says, whatever was stored with the predictions. */
export interface TestData {
  items: TestItem[];
  seen: Seen;
}

export async function loadTestData({ spec, provenance }: Experiment, source: DataSource): Promise<TestData> {
  const { correctedNames, trainVariant, testVariant } = spec;
  const test = await loadRows(provenance.testData, 'test', source, { variant: testVariant, correctedNames });
  const train = await loadRows(provenance.trainData, 'train', source, {
    variant: trainVariant,
    correctedNames,
  });
  return {
    items: prepareTest(test, isUploaded(spec.model) ? asSentences(spec) : spec).items,
    seen: seenIn(prepareTraining(train, spec).examples),
  };
}

/** A stored `[answer]` may have been a marker or text, so the reading that gives what is stored counts. */
function realizeStored(item: TestItem, stored: Prediction, spec: Spec, seen: Seen): Realized {
  const hasModel = !isUploaded(spec.model);
  // Only the model knows its vocabulary, so those flags are left to the next stage.
  const context = { seen, canWrite: () => !(hasModel && stored.flags.unwritableReference) };
  let likeliest: Realized | undefined;
  for (const template of hasModel ? readingsOf(stored.template) : [[stored.template]]) {
    const realized = withOutputFlags(realize(item, template, spec, context), stored.flags);
    if (realized.hypothesis === stored.hypothesis && isDeepStrictEqual(realized.flags, stored.flags))
      return realized;
    likeliest ??= realized;
  }
  return likeliest!;
}

/** Leaving the worst rows out raises every score. */
function rowsOnOneSide(stored: readonly Prediction[], items: readonly TestItem[]): RowDifference[] {
  const [scored, wanted] = [stored, items].map(
    (rows) => new Map(rows.map((one) => [one.index, one.question])),
  );
  return [...new Set([...wanted!.keys(), ...scored!.keys()])]
    .filter((index) => scored!.has(index) !== wanted!.has(index))
    .map((index) => ({
      row: index + 1,
      field: 'question',
      stored: scored!.get(index) ?? null,
      found: wanted!.get(index) ?? null,
    }));
}

/** Tables go by a dataset's name, so other rows must not pass under that of a built-in one. */
function misnamedData({ spec, provenance }: Experiment, compare: Comparer): Difference[] {
  const splits = [
    ['trainData.train', provenance.trainData.train, builtinVersion(spec.dataset)?.train],
    ['testData.test', provenance.testData.test, builtinVersion(spec.testDataset)?.test],
  ] as const;
  return splits.flatMap(([field, stored, found]) => (found ? compare.values(field, stored, found) : []));
}

function rebuild(stored: Scored, spec: Spec, { items, seen }: TestData): Omit<Prediction, 'sentenceBleu'>[] {
  const storedAt = new Map(stored.predictions.map((one) => [one.index, one]));
  return items.flatMap((item) => {
    const { index, question, answer } = item;
    const own = storedAt.get(index);
    return own ? [{ ...own, question, answer, ...realizeStored(item, own, spec, seen) }] : [];
  });
}

/**
 * Works out all that follows from the stored outputs and the dataset. Where that cannot be had, `data` says why,
 * and the stored sentences are scored against the stored references.
 */
export function checkScoring(
  experiment: Experiment,
  stored: Scored,
  data: TestData | { lacking: string },
): Check {
  const { spec } = experiment;
  const compare = new Comparer(stored.result.scores);
  const { predictions } = stored;
  const hasData = 'items' in data;
  const rows = hasData ? rebuild(stored, spec, data) : predictions;
  const findings: Finding[] = [];
  const misnamed = misnamedData(experiment, compare);
  if (misnamed.length > 0) findings.push({ what: 'data hashes', differences: misnamed });
  if (hasData) {
    findings.push(
      { what: 'test rows', differences: rowsOnOneSide(predictions, data.items) },
      { what: 'questions and answers', differences: compare.rows(predictions, rows, 'question', 'answer') },
      { what: 'references', differences: compare.rows(predictions, rows, 'references') },
      { what: 'scored sentences', differences: compare.rows(predictions, rows, 'hypothesis') },
      { what: 'flags', differences: compare.rows(predictions, rows, 'flags') },
    );
  }
  if (rows.length > 0) {
    const { result, predictions: scored } = scorePredictions(rows, spec.chrfWordOrder);
    const overall = (...fields: (keyof Scored['result'])[]): Difference[] =>
      compare.results(stored.result, result, ...fields);
    findings.push(
      { what: 'statistics', differences: compare.rows(predictions, scored, 'sentenceBleu', 'statistics') },
      { what: 'scores', differences: overall('scores') },
      { what: 'counts and shares', differences: overall('rows', 'leakedQuestions', 'diagnostics') },
      { what: 'subsets', differences: overall('subsets') },
    );
  }
  if (hasData) return checkOf('score', findings, compare.gaps);
  const gap = { what: 'test rows, references, scored sentences and flags', reason: data.lacking };
  const check = checkOf('score', findings, [gap, ...compare.gaps]);
  return check.outcome === 'equal' ? { ...check, outcome: 'incomplete' } : check;
}
