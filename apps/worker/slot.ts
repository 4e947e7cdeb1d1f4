import { codeOf, messageOf } from '../../lib/platform/errors.ts';
import { pause, repeat } from '../../lib/platform/timing.ts';
import { claimJob } from '../../lib/store/scheduler/claim.ts';
import { handBack } from '../../lib/store/scheduler/end.ts';
import { announceWork, countWaitingJobs } from '../../lib/store/scheduler/queue.ts';
import { roundMilliseconds } from '../../lib/store/scheduler/upkeep.ts';
import type { WorkerContext } from './context.ts';
import { describeSlots, type Slot } from './devices.ts';
import { superviseAttempt } from './supervise.ts';

const QUIET_MILLISECONDS = 60_000;
const ROUNDS_BETWEEN_LOOKS = 5;

export interface RunningSlot {
  /** How long it has had no job. */
  idleSeconds(): number;
  /** Takes no further job, and resolves when the one in hand has ended. */
  close(): Promise<void>;
}

/**
 * Takes one job at a time: when the queue says so, and on a timer in case the queue is silent. An endpoint's slot
 * has only the timer, since any slot may draw a ticket.
 */
export function startSlot(context: WorkerContext, slot: Slot): RunningSlot {
  const { id: workerId, store, settings, log } = context;
  const { leaseSeconds } = settings;
  const { index, endpoint } = slot;
  const closing = new AbortController();
  let current: Promise<void> = Promise.resolve();
  let idleSince: number | null = performance.now();
  let claimInDoubt = false;
  let lastWarningAt = -Infinity;

  function warn(error: unknown): void {
    if (closing.signal.aborted || performance.now() - lastWarningAt < QUIET_MILLISECONDS) return;
    lastWarningAt = performance.now();
    log.warn(
      { slot: index, error: messageOf(error).trim() || codeOf(error) },
      'taking work failed; trying again',
    );
  }

  /** A claim may have been committed though its answer was lost. Left to its lease, it would count against the job. */
  async function undoLostClaim(): Promise<void> {
    if (!claimInDoubt) return;
    const lost = await store.db.attempt.findFirst({
      where: { workerId, slot: index, status: 'running' },
    });
    if (lost) await handBack(store, lost.id);
    claimInDoubt = false;
  }

  async function takeJob(): Promise<void> {
    await undoLostClaim();
    if (closing.signal.aborted) return;
    const { freeBytes } = (await describeSlots([slot]))[0]!;
    claimInDoubt = true;
    const assignment = await claimJob(store, { workerId, slot: index, endpoint, freeBytes, leaseSeconds });
    claimInDoubt = false;
    if (assignment) {
      idleSince = null;
      await superviseAttempt(context, slot, assignment).finally(() => (idleSince = performance.now()));
      await announceWork(store.queue);
    } else if (!endpoint && (await store.queue.fill())) {
      // What waits does not fit here. The ticket is back, and this slot stands aside for one that has room.
      await pause(roundMilliseconds(leaseSeconds), closing.signal);
    }
  }

  async function lookForJob(): Promise<void> {
    if (claimInDoubt || (await countWaitingJobs(store.db, endpoint)) > 0) await takeJob();
  }

  // Chained, so that the slot holds one trainer however many call at once.
  const inTurn = (task: () => Promise<void>): Promise<void> => (current = current.then(task).catch(warn));
  const consumer = endpoint ? null : store.queue.consume(() => inTurn(takeJob), warn);
  const looking = repeat(
    roundMilliseconds(leaseSeconds) * (endpoint ? 0.5 : ROUNDS_BETWEEN_LOOKS),
    () => inTurn(lookForJob),
    warn,
  );
  return {
    idleSeconds: () => (idleSince === null ? 0 : (performance.now() - idleSince) / 1000),
    async close() {
      closing.abort();
      await Promise.all([consumer?.close(), looking.stop(), current]);
    },
  };
}
