import { once, setMaxListeners } from 'node:events';
import { messageOf } from '../../lib/platform/errors.ts';
import type { Log } from '../../lib/platform/log.ts';
import { newId } from '../../lib/store/database/ids.ts';
import type { Store } from '../../lib/store/database/store.ts';
import { announceWork } from '../../lib/store/scheduler/queue.ts';
import { roundMilliseconds, startChore, startUpkeep } from '../../lib/store/scheduler/upkeep.ts';
import { removeWorker, reportWorker } from '../../lib/store/scheduler/workers.ts';
import type { WorkerContext } from './context.ts';
import { describeSlots, type Slot } from './devices.ts';
import { EndpointSlots } from './endpoint-slots.ts';
import { startServing } from './serving.ts';
import type { WorkerSettings } from './settings.ts';
import { type RunningSlot, startSlot } from './slot.ts';

export interface WorkerOptions {
  store: Store;
  settings: WorkerSettings;
  slots: readonly Slot[];
  log: Log;
  /** Checkpoint, hand back and end. */
  stopping: AbortSignal;
  /** Finish what runs, take no more and end. */
  draining: AbortSignal;
  onReady(workerId: string): void;
}

/** Works until it is stopped or drained. */
export async function runWorker(options: WorkerOptions): Promise<void> {
  const { store, settings, slots, stopping } = options;
  const id = newId('wk');
  const log = options.log.child({ workerId: id });
  const context: WorkerContext = { id, store, settings, log, stopping };
  const done = new AbortController();
  const ending = AbortSignal.any([stopping, options.draining, done.signal]);
  setMaxListeners(0, stopping);

  const { leaseSeconds } = settings;
  let running: RunningSlot[] = [];
  const ofEndpoints = new EndpointSlots(context, slots.length);
  let described = await describeSlots(slots);
  const report = async (): Promise<void> => {
    // A driver that does not answer must not make the worker look dead.
    described = await describeSlots(slots).catch((error: unknown) => {
      log.warn({ error: messageOf(error) }, "the cards' free memory is not known");
      return described;
    });
    const state = {
      id,
      slots: described,
      endpoints: await ofEndpoints.refresh(),
      draining: ending.aborted,
      leaseSeconds,
    };
    const drained = await reportWorker(store, state);
    const idle = running.length > 0 && running.every((slot) => slot.idleSeconds() >= settings.idleSeconds);
    if (drained || idle) done.abort();
  };
  await report();
  const reporting = startChore('report', roundMilliseconds(leaseSeconds) * 2, log, report);
  const upkeep = startUpkeep(store, log);
  const serving = startServing(
    context,
    slots.some(({ gpuId }) => gpuId !== null),
  );
  running = [...slots.map((slot) => startSlot(context, slot)), ofEndpoints];
  await announceWork(store.queue);
  log.info({ slots: slots.map(({ name, engine }) => `${name} (${engine})`) }, 'taking jobs');
  options.onReady(id);

  if (!ending.aborted) await once(ending, 'abort');
  log.info(stopping.aborted ? 'stopping' : 'draining');
  await Promise.all(running.map((slot) => slot.close()));
  await Promise.all([serving.stop(), upkeep.stop(), reporting.stop()]);
  await announceWork(store.queue);
  // Where the database is out of reach, the row runs out by itself.
  await removeWorker(store, id).catch(() => undefined);
}
