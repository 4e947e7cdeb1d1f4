import type { LogEntry } from '../../lib/domain/attempt.ts';
import type { Progress } from '../../lib/domain/progress.ts';
import type { Log } from '../../lib/platform/log.ts';
import type { Notice } from '../../lib/protocol/trainer/calls.ts';
import type { Store } from '../../lib/store/database/store.ts';
import { recordReport, type Report } from '../../lib/store/scheduler/report.ts';

const MOST_OUTPUT_LINES = 2000;
const LONGEST_LINE = 4000;

/** Gathers an attempt's progress, losses and log, and keeps them until the database has taken them. */
export class Journal {
  private latest: Progress | undefined;
  private unsent: Report = { losses: [], log: [] };
  private outputLines = 0;
  private flushing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly store: Store,
    private readonly attemptId: string,
    private readonly workerLog: Log,
  ) {}

  get phase(): Progress['phase'] {
    return this.latest?.phase ?? 'setup';
  }

  note({ progress, loss, log }: Notice): void {
    // A trainer that says again what it waits for has got no further.
    const repeats = progress?.message !== undefined && progress.message === this.latest?.message;
    if (progress && !repeats) this.unsent.progress = this.latest = progress;
    if (loss) this.unsent.losses.push(loss);
    if (log) this.log(log.level, log.message);
  }

  allowQuiet(seconds: number): void {
    this.unsent.quietSeconds = seconds;
  }

  log(level: LogEntry['level'], message: string): void {
    this.workerLog[level === 'info' ? 'debug' : level](message);
    this.unsent.log.push({ at: new Date(), level, message: message.slice(0, LONGEST_LINE) });
  }

  /** A line that the trainer printed. Native code can print without end, so there is a limit. */
  output(line: string): void {
    if (++this.outputLines <= MOST_OUTPUT_LINES) this.log('info', line);
    else if (this.outputLines === MOST_OUTPUT_LINES + 1)
      this.log('warn', "the trainer's further output is left out");
  }

  /** One at a time, so that lines keep their order. */
  flush(): Promise<void> {
    const sent = this.flushing.then(() => this.send());
    this.flushing = sent.catch(() => undefined);
    return sent;
  }

  private async send(): Promise<void> {
    const report = this.unsent;
    if (!report.progress && !report.quietSeconds && report.losses.length + report.log.length === 0) return;
    this.unsent = { losses: [], log: [] };
    try {
      await recordReport(this.store, this.attemptId, report);
    } catch (error) {
      const { losses, log, ...newer } = this.unsent;
      this.unsent = {
        ...report,
        ...newer,
        losses: [...report.losses, ...losses],
        log: [...report.log, ...log],
      };
      throw error;
    }
  }
}
