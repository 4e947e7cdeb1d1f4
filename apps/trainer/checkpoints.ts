import { failureOf } from '../../lib/domain/failure.ts';
import type { AttemptContext } from './context.ts';

/** Writes checkpoints by time. One that fails is only a warning: the one before it still stands. */
export class Checkpoints {
  private lastAt = performance.now();
  private committing: Promise<void> = Promise.resolve();

  constructor(
    private readonly writeInto: (folder: string) => Promise<void>,
    private readonly context: AttemptContext,
  ) {}

  get due(): boolean {
    return performance.now() - this.lastAt >= this.context.order.checkpointSeconds * 1000;
  }

  /** Returns once the files are written. The worker checksums and uploads them while training goes on. */
  async save(step: number): Promise<void> {
    const { worker, reporter } = this.context;
    const giveUp = async (error: unknown): Promise<void> => {
      reporter.log('warn', `the checkpoint of step ${step} was not saved: ${failureOf(error).message}`);
      // What cannot be removed now is removed when the attempt ends.
      await worker.abandonArtifact().catch(() => undefined);
    };
    await this.committing;
    try {
      await this.writeInto(await worker.beginArtifact('checkpoint', step));
      this.committing = worker
        .commitCheckpoint()
        .then(() => reporter.log('info', `saved the checkpoint of step ${step}`), giveUp);
    } catch (error) {
      await giveUp(error);
    }
    this.lastAt = performance.now();
  }

  settled(): Promise<void> {
    return this.committing;
  }
}
