import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { Plan } from '../../domain/plan.ts';
import type { Outlook } from '../../domain/progress.ts';
import { settingsOf } from '../../domain/spec.ts';
import { isUnfinished, type Status } from '../../domain/status.ts';
import { labelsIn, type SweepLabels } from '../../domain/sweep.ts';
import { label } from '../../platform/validation.ts';
import type { Page } from '../../protocol/common.ts';
import {
  type SweepQuery,
  type SweepState,
  type SweepSummary,
  sweepSummarySchema,
} from '../../protocol/sweeps.ts';
import { NotFoundError } from '../database/errors.ts';
import type { Store } from '../database/store.ts';
import { jsonText } from '../database/text.ts';
import type { Sweep } from '../generated/client.ts';
import { outlookOf } from './estimate.ts';
import { decodeCursor, toPage } from './paging.ts';
import { countScorings, scoringFailures, scoringOutlook } from './scorings.ts';

export async function findSweep({ db }: Store, id: string): Promise<Sweep> {
  const sweep = await db.sweep.findUnique({ where: { id } });
  if (!sweep) throw new NotFoundError(`there is no sweep ${id}`);
  return sweep;
}

type Tally = (sweepId: string) => Pick<SweepSummary, 'progress' | 'scorings'>;

function byStatus(groups: { status: Status; count: number }[]): Record<Status, number> {
  const counts = { queued: 0, running: 0, succeeded: 0, failed: 0, cancelled: 0 };
  for (const { status, count } of groups) counts[status] = count;
  return counts;
}

async function tallySweeps(store: Store, sweepIds: string[]): Promise<Tally> {
  const [experiments, scorings] = await Promise.all([
    store.db.experiment.groupBy({
      by: ['sweepId', 'status'],
      where: { sweepId: { in: sweepIds } },
      _count: true,
    }),
    countScorings(store, sweepIds),
  ]);
  return (id) => {
    const cells = experiments.filter(({ sweepId }) => sweepId === id);
    const scores = scorings.filter(({ sweepId }) => sweepId === id);
    return {
      progress: byStatus(cells.map(({ status, _count }) => ({ status, count: _count }))),
      ...(scores.length > 0 && { scorings: byStatus(scores) }),
    };
  };
}

function summarize(sweep: Omit<Sweep, 'definition'>, tally: Tally): SweepSummary {
  return sweepSummarySchema.parse({
    ...sweep,
    ...tally(sweep.id),
    createdAt: sweep.createdAt.toISOString(),
    finishedAt: sweep.finishedAt?.toISOString() ?? null,
  });
}

export async function lastEventId({ db }: Store, sweepId: string): Promise<bigint> {
  const event = await db.event.findFirst({
    where: { sweepId },
    orderBy: { id: 'desc' },
    select: { id: true },
  });
  return event?.id ?? 0n;
}

async function waitingReason({ db }: Store, sweepId: string): Promise<string | null> {
  const [job] = await db.$queryRaw<{ waitingReason: string }[]>`
    SELECT waiting_reason AS "waitingReason" FROM jobs j
    WHERE waiting_reason IS NOT NULL AND attempt_id IS NULL AND (sweep_id = ${sweepId} OR EXISTS (
      SELECT FROM evaluations v WHERE v.training_key = j.training_key AND EXISTS (
        SELECT FROM experiments WHERE evaluation_id = v.id AND sweep_id = ${sweepId} AND status = 'queued' OFFSET 0)
      OFFSET 0))
    LIMIT 1`;
  return job?.waitingReason ?? null;
}

type Prospect = Outlook & Pick<SweepState, 'waitingReason'>;

/** Until a scorer has been timed, the estimate is that of the experiments, while there are any to run. */
async function prospectOf(store: Store, id: string): Promise<Prospect> {
  const [cells, reason, scores] = await Promise.all([
    outlookOf(store, id),
    waitingReason(store, id),
    scoringOutlook(store, id),
  ]);
  const stalledSeconds = cells.stalledSeconds ?? scores.stalledSeconds;
  const unknown = stalledSeconds !== null || (cells.secondsLeft === 0 && scores.secondsLeft === null);
  return {
    secondsLeft: unknown || cells.secondsLeft === null ? null : cells.secondsLeft + (scores.secondsLeft ?? 0),
    stalledSeconds,
    waitingReason: reason ?? scores.waitingReason,
  };
}

export async function getSweep(store: Store, id: string): Promise<SweepState> {
  // Read first, so that whoever follows events from here misses no change.
  const lastEvent = await lastEventId(store, id);
  const sweep = await findSweep(store, id);
  const [tally, prospect] = await Promise.all([
    tallySweeps(store, [id]),
    isUnfinished(sweep.status)
      ? prospectOf(store, id)
      : { secondsLeft: 0, stalledSeconds: null, waitingReason: null },
  ]);
  const summary = summarize(sweep, tally);
  return {
    ...summary,
    definition: sweep.definition,
    ...prospect,
    ...(summary.scorings?.failed ? { scoringFailures: await scoringFailures(store, id) } : {}),
    lastEventId: String(lastEvent),
  };
}

const sweepKeySchema = z.tuple([z.int().min(0).max(1e14), label(100)]);

/** Newest first. */
export async function listSweeps(store: Store, query: SweepQuery): Promise<Page<SweepSummary>> {
  const after = decodeCursor(query.cursor, sweepKeySchema);
  const older = after && [
    { createdAt: { lt: new Date(after[0]) } },
    { createdAt: new Date(after[0]), id: { lt: after[1] } },
  ];
  const rows = await store.db.sweep.findMany({
    where: { status: query.status, tags: query.tag ? { has: query.tag } : undefined, OR: older },
    omit: { definition: true },
    orderBy: [{ createdAt: 'desc' }, { id: 'desc' }],
    take: query.limit + 1,
  });
  const ids = rows.map(({ id }) => id);
  const tally = await tallySweeps(store, ids);
  return toPage(
    rows,
    query.limit,
    (row) => [row.createdAt.getTime(), row.id],
    (row) => summarize(row, tally),
  );
}

/**
 * The owner's newest unfinished sweep that asks for exactly these results, and at least their metrics. It has the plan's labels, or had them when
 * it was submitted: a file that is run again finds its sweep also after a rename.
 */
export async function findUnfinishedTwin({ db }: Store, owner: string, plan: Plan): Promise<string | null> {
  const keys = plan.experiments.map(({ evaluation }) => evaluation.key).join();
  const added = plan.experiments.map(({ spec }) =>
    spec.metrics.length > 0 ? settingsOf(spec, ['added']) : {},
  );
  const alike = await db.$queryRaw<(SweepLabels & { id: string; submitted: Partial<SweepLabels> })[]>`
    SELECT id, name, tags, note,
      jsonb_build_object('name', definition -> 'name', 'tags', definition -> 'tags', 'note', definition -> 'note') AS submitted
    FROM sweeps s
    WHERE owner = ${owner} AND priority = ${plan.priority} AND status IN ('queued', 'running')
      AND CASE WHEN (counts ->> 'experiments')::int = ${plan.experiments.length} THEN ${keys} = (
        SELECT string_agg(v.key, ',' ORDER BY e.position)
        FROM experiments e JOIN evaluations v ON v.id = e.evaluation_id WHERE e.sweep_id = s.id
          AND e.spec @> (${jsonText(added)}::jsonb -> e.position)) END
    ORDER BY created_at DESC`;
  const asPlanned = (labels: Partial<SweepLabels>): boolean =>
    isDeepStrictEqual(labelsIn(labels), labelsIn(plan));
  return alike.find((sweep) => asPlanned(sweep) || asPlanned(sweep.submitted))?.id ?? null;
}
