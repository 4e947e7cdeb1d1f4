import { endpointId, type EndpointVersion } from '../../domain/endpoint.ts';
import { ENGINE_VERSION } from '../../domain/plan.ts';
import { gigabytes } from '../../platform/numbers.ts';
import { storableText } from '../../platform/storable.ts';
import type { Store, Transaction } from '../database/store.ts';
import { changeState } from '../database/transaction.ts';
import { Prisma } from '../generated/client.ts';
import { openEndpoints, type OpenSlot, openSlots } from './workers.ts';

interface Need {
  engineVersion: number;
  memoryBytes: number;
  endpoint?: string | null;
}

function lackOfEndpoint(needed: string, endpoints: readonly EndpointVersion[]): string | null {
  if (endpoints.some((endpoint) => endpointId(endpoint) === needed)) return null;
  const [, model, revision] = /^([^@]*)@(.*)$/s.exec(needed)!;
  const others = endpoints.filter((endpoint) => endpoint.model === model).map((other) => other.revision);
  return others.length === 0
    ? `no running worker has ${model} in its VERBALAB_ENDPOINTS`
    : `it needs ${model} as ${revision}, and the running workers have it as ${others.join(', ')}`;
}

/** Null where the job only waits its turn. */
export function waitingReason(
  need: Need,
  slots: readonly OpenSlot[],
  endpoints: readonly EndpointVersion[] = [],
): string | null {
  if (slots.length + endpoints.length === 0) return 'no worker is running';
  if (need.endpoint && need.engineVersion === ENGINE_VERSION) return lackOfEndpoint(need.endpoint, endpoints);
  if (slots.length === 0) return 'the running workers serve only endpoints';
  const matching = slots.filter((slot) => slot.engineVersion === need.engineVersion);
  if (matching.length === 0) {
    const versions = [...new Set(slots.map((slot) => slot.engineVersion))].join(', ');
    return `it needs a worker of engine version ${need.engineVersion}, and those running have version ${versions}`;
  }
  const needs = `it needs about ${gigabytes(need.memoryBytes)} of memory`;
  const large = matching.filter((slot) => slot.memoryBytes >= need.memoryBytes);
  if (large.length === 0) {
    const largest = Math.max(...matching.map((slot) => slot.memoryBytes));
    return `${needs}, and the largest slot of any worker has ${gigabytes(largest)}`;
  }
  if (large.some((slot) => slot.busy || slot.freeBytes >= need.memoryBytes)) return null;
  const freest = large.reduce((best, slot) => (slot.freeBytes > best.freeBytes ? slot : best));
  return `${needs}, and other programs leave only ${gigabytes(freest.freeBytes)} free on ${freest.device}`;
}

/** Gives the waiting jobs that `which` picks a reason, and tells their sweeps with an event. */
async function explain(tx: Transaction, which: Prisma.Sql, reason: string | null): Promise<void> {
  await tx.$executeRaw`
    WITH changed AS (
      UPDATE jobs SET waiting_reason = ${reason}
      WHERE attempt_id IS NULL AND ${which} AND waiting_reason IS DISTINCT FROM ${reason}
      RETURNING sweep_id
    )
    INSERT INTO events (sweep_id, type, topic, data)
    SELECT DISTINCT sweep_id, 'waiting', 'waiting', jsonb_build_object('reason', ${reason}::text) FROM changed
    ON CONFLICT (topic, sweep_id) DO UPDATE SET id = excluded.id, data = excluded.data, at = excluded.at`;
}

/** Keeps a job from all workers for a while. */
export async function holdJob(
  tx: Transaction,
  trainingKey: string,
  reason: string,
  seconds: number,
): Promise<void> {
  await tx.$executeRaw`
    UPDATE jobs SET not_before = now() + make_interval(secs => ${seconds}) WHERE training_key = ${trainingKey}`;
  await explain(tx, Prisma.sql`training_key = ${trainingKey}`, storableText(reason));
}

/** Tells each job that no worker can take why. */
export async function explainWaiting(store: Store): Promise<void> {
  const kinds = await store.db.$queryRaw<(Need & { reason: string | null })[]>`
    SELECT DISTINCT needed_engine AS "engineVersion", memory_bytes AS "memoryBytes", endpoint, waiting_reason AS reason
    FROM jobs WHERE attempt_id IS NULL AND not_before <= now()`;
  if (kinds.length === 0) return;
  const [slots, endpoints] = await Promise.all([openSlots(store), openEndpoints(store)]);
  for (const kind of kinds) {
    const reason = waitingReason(kind, slots, endpoints);
    if (reason === kind.reason) continue;
    const alike = Prisma.sql`
      not_before <= now() AND needed_engine = ${kind.engineVersion} AND memory_bytes = ${kind.memoryBytes}
      AND endpoint IS NOT DISTINCT FROM ${kind.endpoint}::text`;
    await changeState(store, (tx) => explain(tx, alike, reason));
  }
}
