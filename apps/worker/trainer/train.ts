import { setImmediate as yieldToMessages } from 'node:timers/promises';
import type { StepResult, Training } from '../../../lib/models/system.ts';
import type { TrainingSummary } from '../../../lib/store/types.ts';
import { FailureError } from '../failure.ts';
import { Checkpoints } from './checkpoints.ts';
import type { AttemptContext } from './context.ts';
import { Pace } from './pace.ts';

const MOST_LOSS_POINTS = 500;

export type Trained = Pick<TrainingSummary, 'steps' | 'secondsPerStep'>;

function checkFinite({ loss, gradientNorm }: StepResult, step: number): void {
  if (Number.isFinite(loss) && Number.isFinite(gradientNorm)) return;
  const found = Number.isFinite(loss) ? `the gradient's norm is ${gradientNorm}` : `the loss is ${loss}`;
  const message = `the run diverged at step ${step}: ${found}; try a lower learningRate`;
  throw new FailureError({ kind: 'diverged', message, step });
}

/** Runs the steps that follow the first `done`. Returns null where it was interrupted. */
export async function train(
  training: Training,
  done: number,
  context: AttemptContext,
  afterEpoch: (epoch: number, step: number) => Promise<void>,
): Promise<Trained | null> {
  const { order, reporter, interruption } = context;
  const { stepsPerEpoch } = training;
  const total = stepsPerEpoch * order.settings.epochs;
  const stepsPerLossPoint = Math.ceil(total / MOST_LOSS_POINTS);
  const checkpoints = new Checkpoints(training, context);
  const pace = new Pace();
  let losses: number[] = [];
  let loss: number | undefined;

  const show = (step: number): void => {
    reporter.progress({ phase: 'training', step, total, loss, secondsLeft: pace.secondsFor(total - step) });
  };

  for (let step = done; ;) {
    await yieldToMessages();
    // Before the epoch's scores, which a resumed run works out again.
    if (step > done && (interruption.aborted || (checkpoints.due && step < total)))
      await checkpoints.save(step);
    if (interruption.aborted) {
      await checkpoints.settled();
      return null;
    }
    if (step > 0 && step % stepsPerEpoch === 0) await afterEpoch(step / stepsPerEpoch, step);
    show(step);
    if (step === total) break;

    const started = performance.now();
    const result = training.step(step, order.parts);
    pace.add((performance.now() - started) / 1000);
    checkFinite(result, ++step);
    if (step === done + 1)
      reporter.log('info', `step ${step} of ${total} done, with a loss of ${result.loss.toFixed(4)}`);
    loss = result.loss;
    losses.push(loss);
    if (step % stepsPerLossPoint === 0 || step === total) {
      reporter.loss(step, losses.reduce((sum, value) => sum + value) / losses.length);
      losses = [];
    }
  }
  await checkpoints.settled();
  return { steps: total, secondsPerStep: pace.secondsPerStep };
}
