import type { Assignment } from '../../lib/domain/attempt.ts';
import { type Failure, failureOf } from '../../lib/domain/failure.ts';
import { isEngineNotice } from '../../lib/engine/runtime/environment.ts';
import { messageOf } from '../../lib/platform/errors.ts';
import { repeat, withDeadline } from '../../lib/platform/timing.ts';
import { StaleAttemptError } from '../../lib/store/database/errors.ts';
import { failAttempt, handBack } from '../../lib/store/scheduler/end.ts';
import { renewLease } from '../../lib/store/scheduler/lease.ts';
import { roundMilliseconds } from '../../lib/store/scheduler/upkeep.ts';
import { attemptCalls } from './attempt-calls.ts';
import type { WorkerContext } from './context.ts';
import { environmentFor, type Slot } from './devices.ts';
import { Journal } from './journal.ts';
import { waitForDatabase } from './patience.ts';
import { TrainerProcess } from './trainer-process.ts';

type Outcome = 'finished' | 'interrupted' | Failure;

/** Runs the trainer to its end. It is killed as soon as the attempt turns out not to be the current one. */
async function runTrainer(
  context: WorkerContext,
  slot: Slot,
  assignment: Assignment,
  journal: Journal,
): Promise<Outcome> {
  const { store, settings, stopping, log } = context;
  const ended = new AbortController();
  const served = attemptCalls(context, assignment, journal, ended.signal);
  let dismissed = false;
  const dismiss = (): void => {
    dismissed = true;
    void trainer.kill();
  };
  const onError = (error: unknown): void => {
    if (error instanceof StaleAttemptError) dismiss();
    else log.debug({ error: messageOf(error) }, 'a write failed');
  };
  const trainer = new TrainerProcess({
    script: settings.trainerScript,
    environment: environmentFor(slot.gpuId, { ...slot, precision: assignment.settings.precision }),
    // What looked like a hang may have been slowness, so each further try has twice the time.
    allowances: { ...settings, stallSeconds: settings.stallSeconds * 2 ** assignment.failures },
    calls: served.calls,
    onNotice: (notice) => journal.note(notice),
    onPace: (quietSeconds) => journal.allowQuiet(quietSeconds),
    onOutput: (line) => {
      if (!isEngineNotice(line)) journal.output(line);
    },
    onError,
  });

  let lastChance: NodeJS.Timeout | undefined;
  const interrupt = (): void => {
    if (!served.hasUnsavedSteps()) return dismiss();
    trainer.calls.interrupt().catch(() => undefined);
    lastChance = setTimeout(() => {
      journal.log(
        'warn',
        `no checkpoint came within ${settings.stopSeconds} s; the next attempt starts from the one before`,
      );
      dismiss();
    }, settings.stopSeconds * 1000);
  };
  stopping.addEventListener('abort', interrupt);

  const round = roundMilliseconds(settings.leaseSeconds);
  // With a deadline, so that one connection that has silently died does not cost the lease.
  const renew = (): Promise<void> =>
    withDeadline(renewLease(store, assignment.attemptId, settings.leaseSeconds), round * 5, 'the database');
  const chores = [repeat(round, renew, onError), repeat(round / 2, () => journal.flush(), onError)];

  try {
    // So that a run gets further on nodes that die sooner than a checkpoint is due.
    const checkpointSeconds = settings.checkpointSeconds / 2 ** assignment.losses;
    const { retrySeconds } = settings;
    const { engine, memoryBytes } = slot;
    const device = slot.gpuId === null ? 'cpu' : 'gpu';
    return await trainer.calls.runAttempt({
      ...assignment,
      engine,
      device,
      memoryBytes,
      checkpointSeconds,
      retrySeconds,
    });
  } catch (error) {
    const failure = failureOf(error);
    // A scheduler's signal may reach a trainer that has not yet set itself to ignore it.
    return dismissed || (stopping.aborted && failure.kind === 'crashed') ? 'interrupted' : failure;
  } finally {
    stopping.removeEventListener('abort', interrupt);
    clearTimeout(lastChance);
    ended.abort();
    await trainer.kill();
    // Not awaited: an upload under way must not keep the slot.
    served.cleanUp().catch(onError);
    for (const chore of chores) void chore.stop();
  }
}

/** Sees one attempt through. When it returns, the trainer is gone and the slot is free. */
export async function superviseAttempt(
  context: WorkerContext,
  slot: Slot,
  assignment: Assignment,
): Promise<void> {
  const { store, settings, stopping } = context;
  const { attemptId } = assignment;
  const log = context.log.child({ attemptId, slot: slot.index });
  const journal = new Journal(store, attemptId, log);
  const { model, dataset } = assignment.settings;
  log.info({ model, dataset }, 'attempt started');

  const outcome = stopping.aborted
    ? 'interrupted'
    : await runTrainer({ ...context, log }, slot, assignment, journal);
  const inStep = journal.phase === 'training';
  if (typeof outcome === 'object') journal.log('error', outcome.message);
  else if (outcome === 'interrupted' && stopping.aborted)
    journal.log('info', 'the worker is stopping, and the run is queued again');
  try {
    await waitForDatabase(stopping, async () => {
      await journal.flush();
      if (typeof outcome === 'string') await handBack(store, attemptId);
      else await failAttempt(store, attemptId, outcome, { inStep, retrySeconds: settings.retrySeconds });
    });
  } catch (error) {
    // The attempt is over already: it recorded its last evaluation, was cancelled or was given up for lost.
    if (!(error instanceof StaleAttemptError)) throw error;
  }
  log.info({ outcome: typeof outcome === 'string' ? outcome : outcome.kind }, 'attempt ended');
}
