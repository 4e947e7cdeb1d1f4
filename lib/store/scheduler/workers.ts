import { hostname } from 'node:os';
import type { SlotInfo } from '../../domain/attempt.ts';
import type { EndpointSlot, EndpointVersion } from '../../domain/endpoint.ts';
import { ENGINE_VERSION } from '../../domain/plan.ts';
import { storableText } from '../../platform/storable.ts';
import { CODE_VERSION } from '../../platform/version.ts';
import { NotFoundError } from '../database/errors.ts';
import type { Store } from '../database/store.ts';
import { jsonText } from '../database/text.ts';

export interface WorkerReport {
  id: string;
  slots: SlotInfo[];
  endpoints?: EndpointSlot[];
  draining: boolean;
  leaseSeconds: number;
}

/** Registers the worker or renews it. Returns whether it is to drain. */
export async function reportWorker(
  store: Store,
  { id, slots, endpoints = [], draining, leaseSeconds }: WorkerReport,
): Promise<boolean> {
  const [row] = await store.db.$queryRaw<[{ draining: boolean }]>`
    INSERT INTO workers (id, host, pid, code_version, engine_version, slots, endpoints, draining, alive_until)
    VALUES (${id}, ${hostname()}, ${process.pid}, ${CODE_VERSION}, ${ENGINE_VERSION}, ${jsonText(slots)}::jsonb,
      ${jsonText(endpoints)}::jsonb, ${draining}, now() + make_interval(secs => ${leaseSeconds}))
    ON CONFLICT (id) DO UPDATE
    SET slots = excluded.slots, endpoints = excluded.endpoints, alive_until = excluded.alive_until,
      draining = workers.draining OR excluded.draining
    RETURNING draining`;
  return row.draining;
}

/** The worker finishes what it runs, takes no more and exits. */
export async function drainWorker(store: Store, id: string): Promise<void> {
  const { count } = await store.db.worker.updateMany({
    where: { id: storableText(id) },
    data: { draining: true },
  });
  if (count === 0) throw new NotFoundError(`there is no worker ${JSON.stringify(id)}`);
}

export async function removeWorker(store: Store, id: string): Promise<void> {
  await store.db.worker.deleteMany({ where: { id } });
}

export async function forgetDeadWorkers(store: Store): Promise<void> {
  await store.db.$executeRaw`DELETE FROM workers WHERE alive_until < now() - interval '1 day'`;
}

export type OpenSlot = SlotInfo & { engineVersion: number; busy: boolean };

/** The slots of the live workers that still take jobs. */
export function openSlots(store: Store): Promise<OpenSlot[]> {
  return store.db.$queryRaw<OpenSlot[]>`
    SELECT s.device, s."memoryBytes", s."freeBytes", w.engine_version AS "engineVersion",
      EXISTS (SELECT FROM attempts WHERE status = 'running' AND worker_id = w.id AND slot = s.place - 1) AS busy
    FROM workers w,
      ROWS FROM (jsonb_to_recordset(w.slots) AS (device text, "memoryBytes" float8, "freeBytes" float8))
        WITH ORDINALITY AS s(device, "memoryBytes", "freeBytes", place)
    WHERE w.alive_until > now() AND NOT w.draining`;
}

/** The endpoints of the live workers that still take jobs. */
export function openEndpoints({ db }: Store): Promise<EndpointVersion[]> {
  return db.$queryRaw<EndpointVersion[]>`
    SELECT DISTINCT e.model, e.revision FROM workers w, jsonb_to_recordset(w.endpoints) AS e(model text, revision text)
    WHERE w.alive_until > now() AND NOT w.draining AND w.engine_version = ${ENGINE_VERSION}
    ORDER BY 1, 2`;
}
