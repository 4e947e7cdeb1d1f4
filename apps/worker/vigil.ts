import type { Progress } from '../../lib/domain/progress.ts';

export interface Allowances {
  /** With no pulse: the whole process is stopped or frozen. */
  frozenSeconds: number;
  /** The least with a pulse but no news, as in a deadlock or a card that never answers. */
  stallSeconds: number;
}

interface Limit {
  /** In `stallSeconds`. */
  paced: number;
  /** Loading, compiling, saving and a phase's first steps have no pace to go by. */
  unpaced: number;
  /** In the phase's longest steps, where that is more. */
  slowdown: number;
}

/** Users are told that a run stands still long before it is killed for it. */
const OVERDUE: Limit = { paced: 1 / 20, unpaced: 1, slowdown: 4 };
const HUNG: Limit = { paced: 1, unpaced: 6, slowdown: 20 };
const GAPS_FOR_A_PACE = 3;

/** Judges whether a trainer hangs. It has no clock, so time in which its worker was frozen too does not count. */
export class Vigil {
  private started = false;
  private sincePulse = 0;
  private sinceNews = 0;
  private sinceProgress = 0;
  private phase: Progress['phase'] = 'setup';
  private readonly paces = new Map<Progress['phase'], { gaps: number; longest: number }>();
  private counting = false;
  private openCalls = 0;

  constructor(private readonly allowances: Allowances) {}

  pulse(): void {
    this.started = true;
    this.sincePulse = 0;
  }

  news(progress?: Progress): void {
    this.pulse();
    this.sinceNews = 0;
    if (!progress) return;
    const { phase, step, total } = progress;
    if (phase === this.phase) {
      const { gaps = 0, longest = 0 } = this.paces.get(phase) ?? {};
      this.paces.set(phase, { gaps: gaps + 1, longest: Math.max(longest, this.sinceProgress) });
    }
    // Another evaluation's first batch may be of any size.
    if (step === 0) this.paces.delete(phase);
    this.counting = (phase === 'training' || phase === 'decoding' || phase === 'scoring') && step < total;
    this.phase = phase;
    this.sinceProgress = 0;
  }

  /** The trainer may be waiting for this call to its worker, and what it does next, such as a checkpoint, is no step. */
  async during<T>(call: () => Promise<T>): Promise<T> {
    this.openCalls++;
    this.counting = false;
    try {
      return await call();
    } finally {
      this.openCalls--;
      this.news();
    }
  }

  /** Lets time pass. Says how the trainer hangs, if it does. */
  tick(seconds: number): string | null {
    this.sincePulse += seconds;
    if (this.openCalls === 0) {
      this.sinceNews += seconds;
      this.sinceProgress += seconds;
    }
    const { frozenSeconds, stallSeconds } = this.allowances;
    // Before its first beat it loads its code, perhaps from a slow shared disk.
    const quiet = this.started ? frozenSeconds : Math.max(frozenSeconds, stallSeconds);
    if (this.sincePulse > quiet) return `the trainer was stopped or frozen for ${Math.round(quiet)} s`;
    const allowed = this.secondsAllowed(HUNG);
    if (this.sinceNews <= allowed) return null;
    const doing = this.phase === 'setup' ? 'setting up' : this.phase;
    return `the trainer got no further in ${Math.round(allowed)} s of ${doing}; if it is only slow, raise VERBALAB_STALL_SECONDS`;
  }

  /** How long after its last progress the next is overdue. */
  quietSeconds(): number {
    return this.secondsAllowed(OVERDUE);
  }

  private secondsAllowed({ paced, unpaced, slowdown }: Limit): number {
    const { stallSeconds } = this.allowances;
    const { gaps = 0, longest = 0 } = this.paces.get(this.phase) ?? {};
    const hasPace = this.counting && gaps >= GAPS_FOR_A_PACE;
    return Math.max(stallSeconds * (hasPace ? paced : unpaced), longest * slowdown);
  }
}
