import type { LogEntry } from '../../lib/domain/attempt.ts';
import type { Progress } from '../../lib/domain/progress.ts';
import type { Notice } from '../../lib/protocol/trainer/calls.ts';

const PROGRESS_MILLISECONDS = 200;

/** Tells the worker how the attempt is going. */
export class Reporter {
  /** Where several programs are compiled in a row: how many are done, and of how many. */
  programs = { step: 0, total: 0 };
  private compilingSeconds = 0;
  private lastProgressAt = 0;
  private last: Progress = { phase: 'setup', step: 0, total: 0 };

  constructor(private readonly notify: (notice: Notice) => void) {}

  log(level: LogEntry['level'], message: string): void {
    this.notify({ log: { level, message } });
  }

  loss(step: number, loss: number): void {
    this.notify({ loss: { step, loss } });
  }

  /** A line about a download or a first-time set-up. */
  readonly setup = (message: string): void => {
    this.last = { phase: 'setup', step: 0, total: 0 };
    this.notify({ progress: { ...this.last, message }, log: { level: 'info', message } });
  };

  /** Says why the work under way has to wait. */
  waiting(message: string): void {
    if (message !== this.last.message) this.log('warn', message);
    this.last = { ...this.last, secondsLeft: undefined, message };
    this.notify({ progress: this.last });
  }

  /** For a wait that has a deadline of its own, and is no hang. */
  beat(): void {
    this.notify({});
  }

  /** Shows the compilation, and then again what it has held up. */
  readonly whileCompiling = <Result>(expectedSeconds: number | undefined, compile: () => Result): Result => {
    const [heldUp, started] = [this.last, performance.now()];
    const { step, total } = this.programs;
    const secondsLeft = expectedSeconds && expectedSeconds * Math.max(1, total - step);
    if ((expectedSeconds ?? Infinity) >= 1) this.progress({ phase: 'compiling', step, total, secondsLeft });
    try {
      return compile();
    } finally {
      const seconds = (performance.now() - started) / 1000;
      this.compilingSeconds += seconds;
      if (seconds >= 1) this.log('info', `compiled a program for ${heldUp.phase} in ${seconds.toFixed(1)} s`);
      this.progress(heldUp);
    }
  };

  /** Gives the seconds since it was started, without those of compilations, which say nothing of what is to come. */
  stopwatch(): () => number {
    const now = (): number => performance.now() / 1000 - this.compilingSeconds;
    const started = now();
    return () => now() - started;
  }

  /** Starts a phase of so many rows. Call the result with the number done. */
  counting(phase: Progress['phase'], total: number): (step: number) => void {
    const elapsed = this.stopwatch();
    this.progress({ phase, step: 0, total });
    return (step) => {
      const secondsLeft = step > 0 ? (elapsed() / step) * (total - step) : undefined;
      this.progress({ phase, step, total, secondsLeft });
    };
  }

  /** A new phase and a phase's end always get through; what lies between is thinned. */
  progress(progress: Progress): void {
    const now = performance.now();
    const routine = progress.phase === this.last.phase && progress.step < progress.total;
    this.last = progress;
    if (routine && now - this.lastProgressAt < PROGRESS_MILLISECONDS) return;
    this.lastProgressAt = now;
    this.notify({ progress });
  }
}
