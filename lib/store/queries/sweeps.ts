import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { Plan } from '../../domain/plan.ts';
import { isUnfinished } from '../../domain/status.ts';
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
import type { Sweep } from '../generated/client.ts';
import { outlookOf } from './estimate.ts';
import { decodeCursor, toPage } from './paging.ts';

export async function findSweep({ db }: Store, id: string): Promise<Sweep> {
  const sweep = await db.sweep.findUnique({ where: { id } });
  if (!sweep) throw new NotFoundError(`there is no sweep ${id}`);
  return sweep;
}

type Tally = (sweepId: string) => SweepSummary['progress'];

async function tallyExperiments({ db }: Store, sweepIds: string[]): Promise<Tally> {
  const groups = await db.experiment.groupBy({
    by: ['sweepId', 'status'],
    where: { sweepId: { in: sweepIds } },
    _count: true,
  });
  return (sweepId) => {
    const progress = { queued: 0, running: 0, succeeded: 0, failed: 0, cancelled: 0 };
    for (const group of groups) if (group.sweepId === sweepId) progress[group.status] = group._count;
    return progress;
  };
}

function summarize(sweep: Omit<Sweep, 'definition'>, tally: Tally): SweepSummary {
  return sweepSummarySchema.parse({
    ...sweep,
    progress: tally(sweep.id),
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

export async function getSweep(store: Store, id: string): Promise<SweepState> {
  // Read first, so that whoever follows events from here misses no change.
  const lastEvent = await lastEventId(store, id);
  const sweep = await findSweep(store, id);
  const live = isUnfinished(sweep.status);
  const [tally, outlook, reason] = await Promise.all([
    tallyExperiments(store, [id]),
    live ? outlookOf(store, id) : { secondsLeft: 0, stalledSeconds: null },
    live ? waitingReason(store, id) : null,
  ]);
  return {
    ...summarize(sweep, tally),
    definition: sweep.definition,
    ...outlook,
    waitingReason: reason,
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
  const tally = await tallyExperiments(store, ids);
  return toPage(
    rows,
    query.limit,
    (row) => [row.createdAt.getTime(), row.id],
    (row) => summarize(row, tally),
  );
}

/**
 * The owner's newest unfinished sweep that asks for exactly these results. It has the plan's labels, or had them when
 * it was submitted: a file that is run again finds its sweep also after a rename.
 */
export async function findUnfinishedTwin({ db }: Store, owner: string, plan: Plan): Promise<string | null> {
  const keys = plan.experiments.map(({ evaluation }) => evaluation.key).join();
  const alike = await db.$queryRaw<(SweepLabels & { id: string; submitted: Partial<SweepLabels> })[]>`
    SELECT id, name, tags, note,
      jsonb_build_object('name', definition -> 'name', 'tags', definition -> 'tags', 'note', definition -> 'note') AS submitted
    FROM sweeps s
    WHERE owner = ${owner} AND priority = ${plan.priority} AND status IN ('queued', 'running')
      AND CASE WHEN (counts ->> 'experiments')::int = ${plan.experiments.length} THEN ${keys} = (
        SELECT string_agg(v.key, ',' ORDER BY e.position)
        FROM experiments e JOIN evaluations v ON v.id = e.evaluation_id WHERE e.sweep_id = s.id) END
    ORDER BY created_at DESC`;
  const asPlanned = (labels: Partial<SweepLabels>): boolean =>
    isDeepStrictEqual(labelsIn(labels), labelsIn(plan));
  return alike.find((sweep) => asPlanned(sweep) || asPlanned(sweep.submitted))?.id ?? null;
}
