// A stored result beside what a trainer made of the same order.
import type { Replay, Scored } from '../../domain/attempt.ts';
import type { Experiment } from '../../domain/experiment.ts';
import type { CurvePoint, ScoredPrediction } from '../../domain/results.ts';
import { checkOf, type Check, type Finding, type Stage } from './check.ts';
import { Comparer } from './differences.ts';

export interface StoredCurves {
  loss: { step: number; loss: number | null }[];
  scores: CurvePoint[];
}

const writability = ({
  index,
  flags,
}: ScoredPrediction): { index: number; unwritableReference: boolean } => ({
  index,
  unwritableReference: flags.unwritableReference,
});

const damage = ({ index, flags }: ScoredPrediction): { index: number; damaged?: boolean } => ({
  index,
  damaged: flags.damaged,
});

/** What only a model can tell. The scores are shown with outputs that differ, to say by how much. */
function compareOutputs(stored: Scored, found: Scored): Finding[] {
  const compare = new Comparer(stored.result.scores);
  const outputs = compare.rows(stored.predictions, found.predictions, 'template', 'stopReason');
  const changed = new Set(outputs.map(({ row }) => row - 1));
  const changedRows = found.predictions.filter(({ index }) => changed.has(index));
  const moved = compare.rows(stored.predictions, changedRows, 'sentenceBleu');
  const [before, after] = [stored, found].map(({ predictions }) => predictions.map(writability));
  const findings: Finding[] = [
    { what: 'outputs', differences: [...outputs, ...moved].toSorted((a, b) => a.row - b.row) },
    { what: 'unwritable references', differences: compare.rows(before!, after!, 'unwritableReference') },
  ];
  // Older results lack the flag.
  if (stored.result.diagnostics.damaged !== undefined) {
    const differences = compare.rows(
      stored.predictions.map(damage),
      found.predictions.map(damage),
      'damaged',
    );
    findings.push({ what: 'damaged outputs', differences });
  }
  if (changed.size > 0)
    findings.push({ what: 'scores', differences: compare.results(stored.result, found.result, 'scores') });
  if (stored.result.validation || found.result.validation) {
    const differences = compare.results(stored.result, found.result, 'validation');
    findings.push({ what: 'validation scores', differences });
  }
  return findings;
}

/** At the points that both have. A loss is a mean since the point before, of which a run that an older worker resumed saw only part. */
function compareCurves({ attempts, scores }: Experiment, stored: StoredCurves, found: Replay): Finding[] {
  const compare = new Comparer(scores!);
  const cutShort = attempts.map(
    ({ resumedFromStep: from }) => from !== null && found.losses.find(({ step }) => step > from)?.step,
  );
  const lossAt = new Map(found.losses.map(({ step, loss }) => [step, loss]));
  const losses = stored.loss
    .filter(({ step }) => lossAt.has(step) && !cutShort.includes(step))
    .map(({ step, loss }) => compare.values(`loss at step ${step}`, loss, lossAt.get(step)));
  const points = stored.scores.flatMap(({ epoch, split, scores: before, loss }) =>
    found.curve
      .filter((point) => point.epoch === epoch && point.split === split)
      .map((point) => [
        ...compare.values(`epoch ${epoch}`, before, point.scores),
        ...compare.values(`validation loss of epoch ${epoch}`, loss, point.loss),
      ]),
  );
  return Object.entries({ losses, 'scores in training': points })
    .filter(([, compared]) => compared.length > 0)
    .map(([what, compared]) => ({ what, differences: compared.flat() }));
}

function checkReplay(stage: Stage, { provenance }: Replay, findings: Finding[]): Check {
  return { ...checkOf(stage, findings), ranOn: { device: provenance.device, engine: provenance.engine } };
}

export function checkDecoding(stored: Scored, found: Replay): Check {
  return checkReplay('decode', found, compareOutputs(stored, found.scored));
}

/** `weights` is their comparison, where any are stored. */
export function checkTraining(
  experiment: Experiment,
  stored: Scored & { curves: StoredCurves },
  found: Replay,
  weights: Finding[],
): Check {
  const [before, after] = [experiment.training, found.summary].map(
    (summary) => summary && { ...summary, secondsPerStep: null },
  );
  const counts = new Comparer(stored.result.scores).values('training', before, after);
  return checkReplay('train', found, [
    { what: 'examples and steps', differences: counts },
    ...compareCurves(experiment, stored.curves, found),
    ...weights,
    ...compareOutputs(stored, found.scored),
  ]);
}
