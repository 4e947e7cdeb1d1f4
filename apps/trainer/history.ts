import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { HISTORY_FILE, type LossEntry } from '../../lib/domain/attempt.ts';
import type { CurvePoint } from '../../lib/domain/results.ts';
import { codeOf } from '../../lib/platform/errors.ts';

/** All that a run has measured. Its checkpoints hold it, so that any run which starts from one draws whole curves. */
export class History {
  constructor(
    /** Of each step after the first `unknownSteps`. */
    readonly losses: number[] = [],
    readonly curve: CurvePoint[] = [],
    private readonly unknownSteps = 0,
  ) {}

  /** The checkpoints of release 0.1.0 hold none. */
  static async of({ folder, step }: { folder: string; step: number }): Promise<History> {
    try {
      const { losses, curve } = JSON.parse(await readFile(join(folder, HISTORY_FILE), 'utf8')) as History;
      return new History(losses, curve);
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') throw error;
      return new History([], [], step);
    }
  }

  get isWhole(): boolean {
    return this.unknownSteps === 0;
  }

  get steps(): number {
    return this.unknownSteps + this.losses.length;
  }

  async saveIn(folder: string): Promise<void> {
    const { losses, curve } = this;
    if (this.isWhole) await writeFile(join(folder, HISTORY_FILE), JSON.stringify({ losses, curve }));
  }

  /** The mean since the last multiple of `spacing` before `step`. Null where none of those steps is known. */
  lossPointAt(step: number, spacing: number): LossEntry | null {
    const after = Math.max(step - (step % spacing || spacing), this.unknownSteps);
    if (after >= step) return null;
    const losses = this.losses.slice(after - this.unknownSteps, step - this.unknownSteps);
    return { step, loss: losses.reduce((sum, loss) => sum + loss) / losses.length };
  }
}
