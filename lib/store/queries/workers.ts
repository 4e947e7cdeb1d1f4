import type { SlotInfo } from '../../domain/attempt.ts';
import type { EndpointSlot } from '../../domain/endpoint.ts';
import type { Worker } from '../../protocol/operations.ts';
import type { Store } from '../database/store.ts';
import { fromJson } from '../database/text.ts';
import { databaseTime, progressAsOf } from './progress.ts';

type Running = NonNullable<Worker['slots'][number]['running']>;

export async function listLiveWorkers(store: Store): Promise<Worker[]> {
  const { db } = store;
  const now = await databaseTime(store);
  const [workers, attempts] = await Promise.all([
    db.worker.findMany({
      where: { aliveUntil: { gt: new Date(now) } },
      orderBy: [{ startedAt: 'asc' }, { id: 'asc' }],
    }),
    db.$queryRaw<(Running & { workerId: string; slot: number })[]>`
      SELECT a.worker_id AS "workerId", a.slot, a.id AS "attemptId", a.training_key AS "trainingKey", a.progress,
        s.id AS "sweepId", s.owner, x.id AS "experimentId", x.spec ->> 'model' AS model, x.spec ->> 'dataset' AS dataset
      FROM attempts a JOIN jobs j ON j.attempt_id = a.id JOIN sweeps s ON s.id = j.sweep_id
      CROSS JOIN LATERAL (
        SELECT x.id, x.spec FROM evaluations v JOIN experiments x ON x.evaluation_id = v.id
        WHERE x.sweep_id = s.id AND v.id = ANY(ARRAY(
          SELECT id FROM evaluations WHERE training_key = a.training_key
          UNION ALL SELECT evaluation_id FROM scorings WHERE scorer_key = a.training_key AND status = 'running'))
        ORDER BY v.id IS DISTINCT FROM j.evaluation_id, x.status <> 'running', x.position LIMIT 1
      ) x
      WHERE a.status = 'running'`,
  ]);

  function runningOn(workerId: string, slot: number): Running | null {
    const attempt = attempts.find((candidate) => candidate.workerId === workerId && candidate.slot === slot);
    if (!attempt) return null;
    const { workerId: _worker, slot: _slot, ...running } = attempt;
    return { ...running, progress: progressAsOf(running.progress, now) };
  }

  return workers.map(
    ({ id, host, pid, codeVersion, engineVersion, draining, startedAt, slots, endpoints }) => ({
      id,
      host,
      pid,
      codeVersion,
      engineVersion,
      draining,
      startedAt: startedAt.toISOString(),
      slots: fromJson<SlotInfo[]>(slots).map((slot, index) => ({ ...slot, running: runningOn(id, index) })),
      endpoints: fromJson<EndpointSlot[]>(endpoints).map(({ slot, ...endpoint }) => ({
        ...endpoint,
        running: runningOn(id, slot),
      })),
    }),
  );
}
