import type { Store } from '../database/store.ts';
import { changeState } from '../database/transaction.ts';
import { TELL_OF_REQUESTS } from '../scheduler/settle-scorings.ts';
import { settle } from '../scheduler/settle.ts';
import { trainingsOf } from './trainings-of.ts';

/** Results stay. Work that another sweep wants goes on; the rest stops at its worker's next report. */
export function cancelSweep(store: Store, id: string): Promise<void> {
  return changeState(store, async (tx) => {
    const trainingKeys = await trainingsOf(tx, id);
    await tx.$executeRaw`
      WITH cancelled AS (
        UPDATE experiments SET status = 'cancelled' WHERE sweep_id = ${id} AND status IN ('queued', 'running')
        RETURNING id, position
      )
      INSERT INTO events (sweep_id, type, data)
      SELECT ${id}, 'experiment', jsonb_build_object('id', id, 'status', 'cancelled', 'error', NULL)
      FROM cancelled ORDER BY position`;
    await tx.$executeRaw`
      WITH changed AS (
        UPDATE score_requests SET status = 'cancelled' WHERE sweep_id = ${id} AND status IN ('queued', 'running')
        RETURNING experiment_id, metric, status, NULL::jsonb AS error
      ) ${TELL_OF_REQUESTS}`;
    await settle(tx, trainingKeys, id);
  });
}
