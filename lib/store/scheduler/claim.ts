import { hostname } from 'node:os';
import type { Assignment } from '../../domain/attempt.ts';
import { ENGINE_VERSION } from '../../domain/plan.ts';
import { GROUPS } from '../../domain/settings.ts';
import { settingsOf } from '../../domain/spec.ts';
import { CODE_VERSION } from '../../platform/version.ts';
import { newId } from '../database/ids.ts';
import type { Store, Transaction } from '../database/store.ts';
import { changeState } from '../database/transaction.ts';
import { AWAITED_EPOCHS } from './lineage.ts';
import { settle } from './settle.ts';

export interface Claimant {
  workerId: string;
  slot: number;
  freeBytes: number;
  /** For the slot of an endpoint, which takes that endpoint's jobs and no others. */
  endpoint?: string;
  leaseSeconds: number;
}

/** A job that has lost this many workers may be their killer. Two such are kept apart, which clears a bystander. */
const SUSPECT_LOSSES = 2;

/**
 * The highest priority first. Within it, the owner with the fewest runs under way, then the one served longest
 * ago; and the same again among that owner's sweeps.
 */
async function chooseJob(
  tx: Transaction,
  { workerId, freeBytes, endpoint }: Claimant,
): Promise<string | undefined> {
  const [job] = await tx.$queryRaw<{ key: string }[]>`
    WITH running AS MATERIALIZED (
      SELECT s.id, s.owner, a.worker_id, j.losses FROM attempts a
      CROSS JOIN LATERAL (SELECT sweep_id, losses FROM jobs WHERE attempt_id = a.id LIMIT 1) j
      JOIN sweeps s ON s.id = j.sweep_id
      WHERE a.status = 'running'
    )
    SELECT next.training_key AS key
    FROM sweeps s
    CROSS JOIN LATERAL (
      SELECT training_key FROM jobs j
      WHERE sweep_id = s.id AND attempt_id IS NULL AND not_before <= now()
        AND needed_engine = ${ENGINE_VERSION} AND memory_bytes <= ${freeBytes}
        AND endpoint IS NOT DISTINCT FROM ${endpoint ?? null}::text
        AND (losses < ${SUSPECT_LOSSES}
          OR NOT EXISTS (SELECT FROM running WHERE worker_id = ${workerId} AND losses >= ${SUSPECT_LOSSES}))
        AND ${AWAITED_EPOCHS} IS NULL
      ORDER BY sequence LIMIT 1
    ) next
    WHERE s.status IN ('queued', 'running')
    ORDER BY s.priority DESC,
      (SELECT count(*) FROM running WHERE owner = s.owner),
      (SELECT max(served_at) FROM sweeps WHERE owner = s.owner) NULLS FIRST,
      (SELECT count(*) FROM running WHERE id = s.id),
      s.served_at NULLS FIRST,
      s.created_at
    LIMIT 1`;
  return job?.key;
}

/** Starts an attempt on the job whose turn it is; null when none fits the claimant. */
export function claimJob(store: Store, claimant: Claimant): Promise<Assignment | null> {
  return changeState(store, async (tx) => {
    const key = await chooseJob(tx, claimant);
    if (!key) return null;
    const id = newId('at');
    const [assignment] = await tx.$queryRaw<[Assignment]>`
      WITH started AS (
        INSERT INTO attempts (id, training_key, number, trains, status, worker_id, host, slot, code_version, lease_expires_at)
        VALUES (
          ${id}, ${key},
          (SELECT coalesce(max(number), 0) + 1 FROM attempts WHERE training_key = ${key}),
          NOT EXISTS (SELECT FROM artifacts WHERE training_key = ${key} AND kind = 'weights' AND state = 'stored')
            AND (SELECT scorer IS NULL FROM trainings WHERE key = ${key}),
          'running', ${claimant.workerId}, ${hostname()}, ${claimant.slot}, ${CODE_VERSION},
          clock_timestamp() + make_interval(secs => ${claimant.leaseSeconds})
        )
      ), taken AS (
        UPDATE jobs SET attempt_id = ${id}, waiting_reason = NULL, evaluation_id = NULL WHERE training_key = ${key}
        RETURNING sweep_id, parts, failures, losses
      ), served AS (
        UPDATE sweeps SET served_at = clock_timestamp() WHERE id = (SELECT sweep_id FROM taken)
      ), no_longer_waiting AS (
        UPDATE events e SET id = DEFAULT, at = DEFAULT, data = '{"reason": null}'
        WHERE topic = 'waiting' AND sweep_id = (SELECT sweep_id FROM taken) AND data ->> 'reason' IS NOT NULL
          AND NOT EXISTS (
            SELECT FROM jobs WHERE sweep_id = e.sweep_id AND training_key <> ${key} AND waiting_reason IS NOT NULL)
      )
      SELECT ${id}::text AS "attemptId", key AS "trainingKey", settings, data, model_revision AS "modelRevision",
        scorer, parts, failures, losses
      FROM trainings, taken WHERE key = ${key}`;
    await settle(tx, [key]);
    return { ...assignment, settings: settingsOf(assignment.settings, GROUPS.training) };
  });
}
