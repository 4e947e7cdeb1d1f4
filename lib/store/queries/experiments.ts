import { shownScores, type StoredSummary, withAddedScores } from '../../domain/added-scores.ts';
import type { DatasetVersion } from '../../domain/dataset.ts';
import type { Experiment } from '../../domain/experiment.ts';
import type { EvaluationResult } from '../../domain/results.ts';
import { type Spec, completeSpec } from '../../domain/spec.ts';
import type { Page } from '../../protocol/common.ts';
import type { Curves, LogLine, LogQuery } from '../../protocol/experiments.ts';
import type { StatusQuery } from '../../protocol/sweeps.ts';
import { ConflictError, NotFoundError } from '../database/errors.ts';
import type { Store } from '../database/store.ts';
import { fromJson } from '../database/text.ts';
import { Prisma } from '../generated/client.ts';
import { AWAITED_EPOCHS } from '../scheduler/lineage.ts';
import { ADDED_SUMMARIES, type ShownEvaluation } from './added-rows.ts';
import { decodeCursor, placeSchema, toPage } from './paging.ts';
import { progressAsOf } from './progress.ts';
import { attemptsOfScoring, describeScorings, SCORINGS } from './scorings.ts';
import { findSweep } from './sweeps.ts';

type Attempt = Experiment['attempts'][number];

/** Its times are in the database's format. */
type AttemptRow = Attempt & { codeVersion: string; progress: Experiment['progress'] };

interface ExperimentRow
  extends
    Pick<Experiment, 'id' | 'sweepId' | 'status' | 'training' | 'waitingReason' | 'error' | 'scorings'>,
    Omit<Experiment['provenance'], 'validationData' | 'codeVersion' | 'device' | 'engine'> {
  position: number;
  spec: Partial<Spec>;
  result: EvaluationResult | null;
  added: StoredSummary[] | null;
  validationData: DatasetVersion | null;
  recorderId: string | null;
  attempts: AttemptRow[];
  /** By the database's clock, in milliseconds. */
  now: number;
}

/** One statement and one JSON value, since nested includes cost a round trip for each table. */
async function readExperiments({ db }: Store, chosen: Prisma.Sql): Promise<ExperimentRow[]> {
  // The status is the experiment's own: another sweep may have finished the evaluation that this one cancelled.
  const [{ json }] = await db.$queryRaw<[{ json: string }]>`
    SELECT coalesce(json_agg(x), '[]')::text AS json FROM (
      SELECT e.id, e.sweep_id AS "sweepId", e.position, e.status, e.spec,
        extract(epoch FROM now())::float8 * 1000 AS now,
        CASE WHEN e.status = 'succeeded' THEN v.result END AS result, ${ADDED_SUMMARIES} AS added,
        ${SCORINGS} AS scorings,
        CASE WHEN e.status = 'failed' THEN v.error END AS error,
        CASE WHEN e.status = 'queued' THEN (
          SELECT coalesce(waiting_reason, 'it goes on from the same run with epochs=' || ${AWAITED_EPOCHS})
          FROM jobs j WHERE training_key = t.key) END AS "waitingReason",
        v.key AS "evaluationKey", v.data AS "testData", v.validation_data AS "validationData", v.imported,
        v.attempt_id AS "recorderId", t.key AS "trainingKey", t.data AS "trainData", t.summary AS training,
        t.model_revision AS "modelRevision", t.engine_version AS "engineVersion",
        (SELECT coalesce(json_agg(a ORDER BY a.number), '[]') FROM (
          SELECT id, number, status, trains, worker_id AS "workerId", host, device, engine,
            resumed_from_step AS "resumedFromStep", error, started_at AS "startedAt", ended_at AS "endedAt",
            code_version AS "codeVersion", CASE WHEN status = 'running' THEN progress END AS progress
          FROM attempts WHERE training_key = t.key) a) AS attempts
      FROM (SELECT * FROM experiments ${chosen}) e
        JOIN evaluations v ON v.id = e.evaluation_id JOIN trainings t ON t.key = v.training_key) x`;
  return JSON.parse(json) as ExperimentRow[];
}

function describeAttempt({ codeVersion: _code, progress: _progress, ...row }: AttemptRow): Attempt {
  return {
    ...row,
    startedAt: new Date(row.startedAt).toISOString(),
    endedAt: row.endedAt === null ? null : new Date(row.endedAt).toISOString(),
  };
}

function describeExperiment({ id, sweepId, status, attempts, ...row }: ExperimentRow): Experiment {
  const spec = completeSpec(row.spec);
  const result = withAddedScores(row.result, row.added, spec);
  const current = attempts.find((attempt) => attempt.status === 'running');
  const recorder = attempts.find((attempt) => attempt.id === row.recorderId);
  const trainer = attempts.findLast((attempt) => attempt.trains && attempt.device !== null);
  return {
    id,
    sweepId,
    status,
    spec,
    scores: result?.scores ?? null,
    warnings: result?.warnings ?? [],
    rows: result?.rows ?? null,
    leakedQuestions: result?.leakedQuestions ?? null,
    diagnostics: result?.diagnostics ?? null,
    subsets: result?.subsets ?? null,
    validation: result?.validation ?? null,
    training: row.training,
    progress: status === 'running' && current ? progressAsOf(current.progress, row.now) : null,
    waitingReason: row.waitingReason,
    attempts: attempts.map(describeAttempt),
    error: row.error,
    scorings: describeScorings(row.scorings, row.now),
    provenance: {
      trainingKey: row.trainingKey,
      evaluationKey: row.evaluationKey,
      trainData: row.trainData,
      ...(row.validationData !== null && { validationData: row.validationData }),
      testData: row.testData,
      modelRevision: row.modelRevision,
      engineVersion: row.engineVersion,
      codeVersion: recorder?.codeVersion ?? null,
      device: (trainer ?? recorder)?.device ?? null,
      engine: (trainer ?? recorder)?.engine ?? null,
      ...(result?.endpoint && { endpoint: result.endpoint }),
      imported: result !== null && row.imported,
    },
  };
}

function missing(id: string): never {
  throw new NotFoundError(`there is no experiment ${id}`);
}

/** In the order of `ids`, without those that are gone. */
export async function getExperiments(store: Store, ids: string[]): Promise<Experiment[]> {
  const rows = await readExperiments(store, Prisma.sql`WHERE id = ANY(${ids})`);
  const byId = new Map(rows.map((row) => [row.id, describeExperiment(row)]));
  return ids.flatMap((id) => byId.get(id) ?? []);
}

export async function getExperiment(store: Store, id: string): Promise<Experiment> {
  const [experiment] = await getExperiments(store, [id]);
  return experiment ?? missing(id);
}

export async function listExperiments(
  store: Store,
  sweepId: string,
  { status, cursor, limit }: StatusQuery,
): Promise<Page<Experiment>> {
  await findSweep(store, sweepId);
  const rows = await readExperiments(
    store,
    Prisma.sql`WHERE sweep_id = ${sweepId} AND position > ${decodeCursor(cursor, placeSchema) ?? -1}
      ${status ? Prisma.sql`AND status = ${status}::text::status` : Prisma.empty}
      ORDER BY position LIMIT ${limit + 1}`,
  );
  rows.sort((a, b) => a.position - b.position);
  return toPage(rows, limit, (row) => row.position, describeExperiment);
}

export async function evaluationOf({ db }: Store, id: string): Promise<{ id: number; trainingKey: string }> {
  const select = { evaluation: { select: { id: true, trainingKey: true } } };
  const row = await db.experiment.findUnique({ where: { id }, select });
  return (row ?? missing(id)).evaluation;
}

/** For what exists only once an experiment has its scores. */
export async function finishedEvaluationOf(
  { db }: Store,
  id: string,
): Promise<ShownEvaluation & { trainingKey: string; imported: boolean; warnings: string[]; spec: Spec }> {
  const addedScores = {
    select: { name: true, variant: true, summary: true },
    orderBy: { name: 'asc' },
  } as const;
  const evaluation = {
    select: { id: true, key: true, trainingKey: true, imported: true, result: true, addedScores },
  };
  const row =
    (await db.experiment.findUnique({ where: { id }, select: { status: true, spec: true, evaluation } })) ??
    missing(id);
  if (row.status !== 'succeeded')
    throw new ConflictError(`the experiment ${id} has no result: its status is ${row.status}`);
  const { result, addedScores: stored, ...found } = row.evaluation;
  const { warnings = [] } = fromJson<EvaluationResult>(result);
  const spec = completeSpec(fromJson(row.spec));
  return { ...found, finished: true, added: shownScores(fromJson(stored), spec), warnings, spec };
}

export async function getCurvePoints(store: Store, id: string): Promise<Pick<Curves, 'loss' | 'scores'>> {
  const { trainingKey } = await evaluationOf(store, id);
  const query = { where: { trainingKey }, omit: { trainingKey: true }, orderBy: { step: 'asc' } } as const;
  const [loss, points] = await Promise.all([
    store.db.lossPoint.findMany(query),
    store.db.curvePoint.findMany(query),
  ]);
  const scores = points.map((point) => ({ ...point, loss: point.loss ?? undefined }));
  return { loss, scores: scores as Curves['scores'] };
}

export async function listLogLines(store: Store, id: string, query: LogQuery): Promise<Page<LogLine>> {
  const { trainingKey } = await evaluationOf(store, id);
  const work = query.metric ? await attemptsOfScoring(store, id, query.metric) : { trainingKey };
  const rows = await store.db.logLine.findMany({
    where: {
      attempt: { AND: [work, { number: query.attempt }] },
      id: { gt: decodeCursor(query.cursor, placeSchema) ?? query.after },
    },
    include: { attempt: { select: { number: true } } },
    orderBy: { id: 'asc' },
    take: query.limit + 1,
  });
  return toPage(
    rows,
    query.limit,
    (row) => row.id,
    (row) => ({
      id: row.id,
      attempt: row.attempt.number,
      at: row.at.toISOString(),
      level: row.level,
      message: row.message,
    }),
  );
}
