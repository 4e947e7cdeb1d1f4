import { setImmediate as yieldToMessages } from 'node:timers/promises';
import type { TrainingSummary } from '../../lib/domain/attempt.ts';
import { FailureError } from '../../lib/domain/failure.ts';
import { checkFits, type Pending } from '../../lib/engine/backend.ts';
import type { StepResult, Training } from '../../lib/models/family.ts';
import { counted } from '../../lib/platform/numbers.ts';
import { Checkpoints } from './checkpoints.ts';
import type { AttemptContext } from './context.ts';
import type { History } from './history.ts';
import { Pace } from './pace.ts';
import type { Validation } from './validation.ts';

const MOST_LOSS_POINTS = 500;

export type Trained = Omit<TrainingSummary, 'examples' | 'rowCounts'>;

function checkFinite({ loss, gradientNorm }: StepResult, step: number): void {
  if (Number.isFinite(loss) && Number.isFinite(gradientNorm)) return;
  const found = Number.isFinite(loss) ? `the gradient's norm is ${gradientNorm}` : `the loss is ${loss}`;
  const message = `the run diverged at step ${step}: ${found}; try a lower learningRate`;
  throw new FailureError({ kind: 'diverged', message, step });
}

/** Before the first step, so that a batch which will not fit is split now and not in mid-run. */
async function compileSteps(training: Training, { order, worker, reporter }: AttemptContext): Promise<void> {
  const programs = training.programs(order.parts);
  for (const [index, compile] of programs.entries()) {
    reporter.programs = { step: index, total: programs.length };
    const need = compile();
    reporter.programs = { step: 0, total: 0 };
    if (index > 0) continue;
    const gigabytes = (need.peakBytes / 1e9).toPrecision(3);
    reporter.log(
      'info',
      `the batches are padded to ${counted(programs.length, 'shape')}, and a step takes up to ${gigabytes} GB`,
    );
    await worker.recordMemoryNeed(need);
    checkFits(need, order.memoryBytes);
  }
}

/** Runs the steps that follow those of `history`. Returns null where it was interrupted. */
export async function train(
  training: Training,
  history: History,
  validation: Validation,
  context: AttemptContext,
): Promise<Trained | null> {
  const { order, worker, reporter, interruption } = context;
  const { stepsPerEpoch } = training;
  const done = history.steps;
  let total = stepsPerEpoch * order.settings.epochs;
  const stepsPerLossPoint = Math.ceil(total / MOST_LOSS_POINTS);
  const checkpoints = new Checkpoints(async (folder) => {
    await training.saveCheckpoint(folder);
    await history.saveIn(folder);
    await validation.saveIn(folder);
  }, context);
  const pace = new Pace();

  const drawLoss = (step: number): void => {
    const point = history.lossPointAt(step, stepsPerLossPoint);
    if (point) reporter.loss(point.step, point.loss);
  };
  const show = (step: number): void => {
    const loss = history.losses.at(-1);
    reporter.progress({ phase: 'training', step, total, loss, secondsLeft: pace.secondsFor(total - step) });
  };

  /** The step that the device works on while the next is being prepared. */
  let running: { step: number; result: Pending<StepResult>; seconds: number } | undefined;
  const finish = (): void => {
    if (!running) return;
    const { step, seconds } = running;
    const elapsed = reporter.stopwatch();
    const result = running.result.wait();
    running = undefined;
    pace.add(seconds + elapsed());
    checkFinite(result, step);
    if (step === done + 1)
      reporter.log('info', `step ${step} of ${total} done, with a loss of ${result.loss.toFixed(4)}`);
    history.losses.push(result.loss);
    if (step % stepsPerLossPoint === 0) drawLoss(step);
  };

  // The checkpoint may be that of a shorter run, whose points lie closer together.
  for (let step = stepsPerLossPoint; step <= done; step += stepsPerLossPoint) drawLoss(step);
  show(done);
  if (done < total) await compileSteps(training, context);
  for (let step = done; ;) {
    await yieldToMessages();
    const isWanted = step < total ? checkpoints.due : await worker.hasHeir();
    const saves = step > done && (isWanted || interruption.aborted);
    const endsEpoch = step > 0 && step % stepsPerEpoch === 0;
    // Weights that have diverged must be neither saved nor scored.
    if (saves || endsEpoch) finish();
    // Before the epoch's scores, which a resumed run works out again, and a longer one may have no use for.
    if (saves) await checkpoints.save(step);
    if (interruption.aborted) {
      await checkpoints.settled();
      return null;
    }
    const isOutOfPatience = endsEpoch && (await validation.afterEpoch(step / stepsPerEpoch, step));
    if (isOutOfPatience && step < total) {
      total = step;
      // A longer run stops here too.
      if (step > done && !saves && (await worker.hasHeir())) await checkpoints.save(step);
    }
    show(step);
    if (step === total) break;

    const elapsed = reporter.stopwatch();
    const next = { result: training.step(step, order.parts), seconds: elapsed(), step: ++step };
    finish();
    running = next;
    if (next.result.finished) finish();
  }
  if (total % stepsPerLossPoint !== 0) drawLoss(total);
  await checkpoints.settled();
  const choice = await validation.conclude(total / stepsPerEpoch);
  return { steps: total, secondsPerStep: pace.secondsPerStep, ...choice };
}
