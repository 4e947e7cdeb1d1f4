import { constants, copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type CurveRows, loadCurveRows } from '../../lib/datasets/curve-rows.ts';
import { examplesOf } from '../../lib/datasets/training.ts';
import type { TrainingSummary } from '../../lib/domain/attempt.ts';
import { CURVE_SETTINGS } from '../../lib/domain/curves.ts';
import type { TrainingExample } from '../../lib/domain/example.ts';
import { FailureError } from '../../lib/domain/failure.ts';
import type { CurvePoint } from '../../lib/domain/results.ts';
import { bestOf, epochsBetweenPoints, isOutOfPatience, watchedBy } from '../../lib/domain/watching.ts';
import type { Training } from '../../lib/models/family.ts';
import { InvalidInputError } from '../../lib/platform/errors.ts';
import type { Run } from './context.ts';
import type { History } from './history.ts';

const BEST_WEIGHTS = 'best.safetensors';

const copyBest = (from: string, to: string): Promise<void> =>
  copyFile(join(from, BEST_WEIGHTS), join(to, BEST_WEIGHTS), constants.COPYFILE_FICLONE);

/** Scores a training between its epochs, keeps its best weights, and says when it should stop. */
export class Validation {
  private constructor(
    private readonly run: Run,
    private readonly training: Training,
    private readonly history: History,
    private readonly curve: CurveRows | null,
    /** Where the loss is watched. */
    private readonly examples: readonly TrainingExample[] | null,
    /** Holds the best weights, where they are to be kept. */
    private readonly folder: string | null,
  ) {}

  static async start(run: Run, training: Training, history: History): Promise<Validation> {
    const { settings, data } = run.order;
    const watched = watchedBy(settings);
    const ofCurve = { ...settings, evalEvery: epochsBetweenPoints(settings) };
    const curve = await loadCurveRows({ settings: ofCurve, data }, run.prepared.validation, run.source);
    const rows = curve?.split === 'validation' ? curve.rows : [];
    if (watched && !rows.some(({ references }) => references.length > 0))
      throw new InvalidInputError('keepBest and patience need validation rows, and there is none');
    const examples = watched === 'loss' ? examplesOf(rows, settings) : null;
    if (examples?.length === 0) {
      throw new InvalidInputError(
        'there is no validation loss, as no validation sentence holds its answer; give keepBest a metric',
      );
    }
    const folder = settings.keepBest && (await run.worker.scratchFolder());
    return new Validation(run, training, history, curve, examples, folder);
  }

  /** Where another run wrote the checkpoint, its points are new to the store. */
  async resumeFrom(checkpoint: string): Promise<void> {
    if (this.folder && this.history.curve.length > 0) await copyBest(checkpoint, this.folder);
    for (const point of this.history.curve) await this.run.worker.recordCurvePoint(point);
  }

  async saveIn(checkpoint: string): Promise<void> {
    if (this.folder && this.history.curve.length > 0) await copyBest(this.folder, checkpoint);
  }

  /** Returns whether patience has run out. */
  async afterEpoch(epoch: number, step: number): Promise<boolean> {
    const { settings } = this.run.order;
    const { curve: points } = this.history;
    this.run.evaluator.weightsChanged();
    const isLast = epoch === settings.epochs;
    // The last epoch may be the best, wherever it falls.
    const isDue = epoch % epochsBetweenPoints(settings)! === 0 || (isLast && settings.keepBest);
    if (this.curve && isDue && points.at(-1)?.epoch !== epoch) {
      const point = await this.measure(this.curve, epoch, step);
      points.push(point);
      await this.run.worker.recordCurvePoint(point);
      if (this.folder && !isLast && bestOf(points, settings) === point)
        await this.training.saveWeights(join(this.folder, BEST_WEIGHTS));
    }
    return isOutOfPatience(points, settings);
  }

  /** Puts the best weights back, if they are wanted and are not those of `lastEpoch`. */
  async conclude(lastEpoch: number): Promise<Pick<TrainingSummary, 'keptEpoch' | 'stoppedAfterEpoch'>> {
    const { order, reporter, evaluator } = this.run;
    const { settings } = order;
    if (!watchedBy(settings)) return {};
    const keptEpoch = this.folder ? bestOf(this.history.curve, settings)!.epoch : lastEpoch;
    if (keptEpoch !== lastEpoch) {
      await this.training.loadWeights(join(this.folder!, BEST_WEIGHTS));
      evaluator.weightsChanged();
    }
    reporter.log('info', `keeping epoch ${keptEpoch}, after ${lastEpoch} of ${settings.epochs}`);
    return { keptEpoch, ...(lastEpoch < settings.epochs && { stoppedAfterEpoch: lastEpoch }) };
  }

  private async measure({ split, rows }: CurveRows, epoch: number, step: number): Promise<CurvePoint> {
    const { order, reporter, verbalizer, evaluator } = this.run;
    const point = { epoch, step, split, scores: await evaluator.scoreRows(rows, CURVE_SETTINGS) };
    reporter.log('info', `epoch ${epoch}: BLEU ${point.scores.bleu.score.toFixed(2)} on the ${split} rows`);
    if (!this.examples) return point;
    // After scoring, whose phase allows for a long silence.
    const loss = verbalizer.meanLoss!(this.examples, order.parts);
    if (!Number.isFinite(loss)) {
      const message = `the run diverged at step ${step}: the validation loss is ${loss}; try a lower learningRate`;
      throw new FailureError({ kind: 'diverged', message, step });
    }
    reporter.log('info', `epoch ${epoch}: a loss of ${loss.toFixed(4)} on the ${split} rows`);
    return { ...point, loss };
  }
}
