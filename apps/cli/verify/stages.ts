import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { ConnectionError } from '../../../lib/client/index.ts';
import type { Replay, Scored } from '../../../lib/domain/attempt.ts';
import { isEndpoint } from '../../../lib/domain/endpoint.ts';
import { GROUPS } from '../../../lib/domain/settings.ts';
import { settingsOf, trainsNothing } from '../../../lib/domain/spec.ts';
import { isUploaded } from '../../../lib/domain/upload.ts';
import { notChecked, type Check, type Stage } from '../../../lib/evaluation/verify/check.ts';
import { checkDecoding, checkTraining, type StoredCurves } from '../../../lib/evaluation/verify/repeat.ts';
import { checkScoring, loadTestData } from '../../../lib/evaluation/verify/rescore.ts';
import { messageOf } from '../../../lib/platform/errors.ts';
import type { ReplayerCalls, ReplayOrder } from '../../../lib/protocol/trainer/replay.ts';
import type { Evidence } from './evidence.ts';
import { compareWeights } from './weights.ts';

export interface Inquiry {
  evidence: Evidence;
  stored: Scored & { curves: StoredCurves };
  replayer: ReplayerCalls;
  asked: Record<Exclude<Stage, 'score'>, boolean>;
}

const NO_WEIGHTS = 'no weights are stored, as the result was imported or they have expired';

/** Why something could not be checked. A server that has gone is no finding about the experiment. */
function reasonOf(error: unknown): string {
  if (error instanceof ConnectionError) throw error;
  return messageOf(error);
}

/** The order follows from the spec, which is what the experiment claims to be. */
function replay({ evidence, replayer }: Inquiry, weights: ReplayOrder['weights']): Promise<Replay> {
  const { spec, provenance } = evidence.experiment;
  const { trainData, testData, validationData = null, modelRevision } = provenance;
  return replayer.replay({
    settings: settingsOf(spec, GROUPS.training),
    data: trainData,
    modelRevision,
    evaluation: { settings: settingsOf(spec, GROUPS.evaluation), data: testData, validationData },
    weights,
  });
}

const emptyFolder = ({ scratch }: Evidence): Promise<string> => mkdtemp(join(scratch, 'weights-'));

async function score({ evidence: { experiment, source }, stored }: Inquiry): Promise<Check> {
  const data = await loadTestData(experiment, source).catch((error: unknown) => ({
    lacking: reasonOf(error),
  }));
  return checkScoring(experiment, stored, data);
}

async function decode(inquiry: Inquiry): Promise<Check | string> {
  const { evidence, stored, asked } = inquiry;
  const { spec } = evidence.experiment;
  if (isUploaded(spec.model)) return 'the predictions were made elsewhere and uploaded';
  if (isEndpoint(spec.model))
    return 'an endpoint wrote them, which would be paid again and need not answer alike';
  if (!asked.decode) return '--no-decode was given';
  const weights = trainsNothing(spec) ? null : await evidence.weights();
  if (!weights && !trainsNothing(spec))
    return asked.train ? NO_WEIGHTS : `${NO_WEIGHTS}; --train makes new ones`;
  const folder = weights?.folder ?? (await emptyFolder(evidence));
  return checkDecoding(stored, await replay(inquiry, { folder, stored: weights !== null }));
}

async function train(inquiry: Inquiry): Promise<Check | string> {
  const { evidence, stored, asked } = inquiry;
  const { experiment } = evidence;
  if (isUploaded(experiment.spec.model) || trainsNothing(experiment.spec)) return 'nothing was trained here';
  if (!asked.train) return '--train was not given';
  // First, so that hours of training are not lost to a server that has gone meanwhile.
  const weights = await evidence.weights().then((found) => found ?? NO_WEIGHTS, reasonOf);
  const folder = await emptyFolder(evidence);
  const found = await replay(inquiry, { folder, stored: false });
  if (typeof weights !== 'string')
    return checkTraining(experiment, stored, found, [await compareWeights(weights, folder)]);
  return {
    ...checkTraining(experiment, stored, found, []),
    unchecked: [{ what: 'weights', reason: weights }],
  };
}

/** A stage that gives a text is skipped for that reason. */
const STAGE_WORK: Record<Stage, { what: string; run: (inquiry: Inquiry) => Promise<Check | string> }> = {
  score: { what: 'the scores', run: score },
  decode: { what: 'that the model writes these outputs', run: decode },
  train: { what: 'that these settings give this model', run: train },
};

export async function runStage(stage: Stage, inquiry: Inquiry): Promise<Check> {
  const { what, run } = STAGE_WORK[stage];
  try {
    const check = await run(inquiry);
    return typeof check === 'string' ? notChecked(stage, 'skipped', { what, reason: check }) : check;
  } catch (error) {
    return notChecked(stage, 'incomplete', { what, reason: reasonOf(error) });
  }
}
