import { type ChildProcess, fork } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { type Failure, FailureError } from '../../lib/domain/failure.ts';
import { saysOutOfMemory } from '../../lib/engine/backend.ts';
import { withDeadline } from '../../lib/platform/timing.ts';
import {
  type Notice,
  PULSE_DESCRIPTOR,
  type TrainerCalls,
  type WorkerCalls,
} from '../../lib/protocol/trainer/calls.ts';
import { openChannel } from '../../lib/protocol/trainer/channel.ts';
import { type Allowances, Vigil } from './vigil.ts';

const LAST_LINES = 5;
const TICK_SECONDS = 0.25;
/** A process that is stuck in a driver or a lost mount outlives SIGKILL. */
const DYING_MILLISECONDS = 30_000;
/** Only the worker talks to the database, the queue and the artifact store. Bedrock's is an endpoint's key. */
const WITHHELD = /^(DATABASE_URL|REDIS_URL|AWS_(?!BEARER_TOKEN_BEDROCK$).*|VERBALAB_TOKEN)$/;

/**
 * Leaves a shell beside the trainer, which kills their group when the worker's end of the pulse closes.
 * A trainer that is stopped or frozen could not do that itself, and would keep its card for ever.
 */
const WITH_SENTRY = `
  /bin/sh -c 'trap "" HUP INT TERM; read -r _; kill -9 0' <&${PULSE_DESCRIPTOR} >&- 2>&- 3>&- &
  exec "$0" "$@"`;

/** How many processes the kernel has killed for want of memory; 0 where it does not say. */
function kernelKills(): number {
  try {
    return Number(/^oom_kill (\d+)/m.exec(readFileSync('/proc/vmstat', 'utf8'))?.[1] ?? 0);
  } catch {
    return 0;
  }
}

type Call = (...inputs: unknown[]) => Promise<unknown>;

interface TrainerOptions {
  calls: Partial<WorkerCalls>;
  onNotice: (notice: Notice) => void;
  /** With how long the work that it has just begun may take before it is overdue. */
  onPace?: (quietSeconds: number) => void;
  onError?: (error: unknown) => void;
  script: string;
  environment: NodeJS.ProcessEnv;
  allowances: Allowances;
  onOutput(line: string): void;
}

/** A fresh trainer, as its worker sees it. When it dies or hangs, the calls to it fail with the cause. */
export class TrainerProcess {
  readonly calls: TrainerCalls;
  running = true;
  private readonly child: ChildProcess;
  private readonly gone: Promise<void>;
  private abandon!: (how: string) => void;
  private hang: string | null = null;
  private lastLines: string[] = [];
  private saidOutOfMemory = false;
  private readonly kernelKillsBefore = kernelKills();

  constructor(options: TrainerOptions) {
    const child = fork(options.script, [String(process.pid)], {
      env: Object.fromEntries(Object.entries(options.environment).filter(([name]) => !WITHHELD.test(name))),
      execPath: '/bin/sh',
      execArgv: ['-c', WITH_SENTRY, process.execPath],
      // In a group of its own, which Ctrl-C does not reach and which can be killed as one.
      detached: true,
      serialization: 'advanced',
      stdio: ['ignore', 'pipe', 'pipe', 'ipc', 'pipe'],
    });
    const vigil = new Vigil(options.allowances);
    child.stdio[PULSE_DESCRIPTOR]?.on('data', () => vigil.pulse()).on('error', () => undefined);
    const ticking = setInterval(() => {
      if ((this.hang ??= vigil.tick(TICK_SECONDS))) void this.kill();
    }, TICK_SECONDS * 1000);
    const watched =
      (call: Call): Call =>
      (...inputs) =>
        vigil.during(() => {
          options.onPace?.(vigil.quietSeconds());
          return call(...inputs);
        });
    const calls = Object.entries(options.calls as Record<string, Call>).map(
      ([name, call]) => [name, watched(call)] as const,
    );
    const notify = (notice: Notice): void => {
      vigil.news(notice.progress);
      if (notice.progress) options.onPace?.(vigil.quietSeconds());
      options.onNotice(notice);
    };
    const channel = openChannel<TrainerCalls>(
      child,
      { ...Object.fromEntries(calls), notify },
      options.onError,
    );
    for (const input of [child.stdout, child.stderr]) {
      if (input) createInterface({ input }).on('line', (line) => this.hear(line, options));
    }
    const outputEnded = new Promise((resolve) => child.once('close', resolve));
    this.gone = new Promise<string>((resolve) => {
      child.once('exit', (code, signal) => resolve(signal ?? `exit code ${code}`));
      child.on('error', (error) => resolve(error.message));
      this.abandon = resolve;
    }).then(async (how) => {
      clearInterval(ticking);
      this.killGroup();
      this.running = false;
      await withDeadline(outputEnded, 1000, 'the trainer').catch(() => undefined);
      channel.close(new FailureError(this.explain(how)));
    });
    this.child = child;
    this.calls = channel.remote;
  }

  /** Resolves when the process is gone, and its memory free, or is past waiting for. */
  kill(): Promise<void> {
    this.killGroup();
    setTimeout(this.abandon, DYING_MILLISECONDS, 'SIGKILL').unref();
    return this.gone;
  }

  private killGroup(): void {
    if (!this.running || this.child.pid === undefined) return;
    try {
      process.kill(-this.child.pid, 'SIGKILL');
    } catch {
      // It is gone already.
    }
  }

  private hear(line: string, options: TrainerOptions): void {
    if (!line.trim()) return;
    this.saidOutOfMemory ||= saysOutOfMemory(line);
    this.lastLines = [...this.lastLines, line.slice(0, 300)].slice(-LAST_LINES);
    options.onOutput(line);
  }

  private explain(how: string): Failure {
    if (this.hang) return { kind: 'hung', message: this.hang };
    if (this.saidOutOfMemory || (how === 'SIGKILL' && kernelKills() > this.kernelKillsBefore)) {
      return { kind: 'out-of-memory', message: `the trainer ran out of memory and ended with ${how}` };
    }
    return { kind: 'crashed', message: [`the trainer ended with ${how}`, ...this.lastLines].join('\n') };
  }
}

/** A trainer that has no attempt, and so can ask nothing of its worker. */
export function startLoneTrainer(
  { trainerScript: script, ...allowances }: { trainerScript: string } & Allowances,
  environment: NodeJS.ProcessEnv,
  { onLog, onOutput }: Record<'onLog' | 'onOutput', (line: string) => void>,
): TrainerProcess {
  return new TrainerProcess({
    script,
    environment,
    allowances,
    calls: {},
    onNotice: ({ log }) => log && onLog(log.message),
    onOutput,
  });
}
