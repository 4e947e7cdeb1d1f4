import { fork, type ChildProcess } from 'node:child_process';
import { constants } from 'node:os';
import { packagePath } from '../../lib/platform/paths.ts';
import { openChannel } from '../../lib/protocol/trainer/channel.ts';

const SCRIPTS = { api: 'api/main.js', worker: 'worker/main.js', replayer: 'worker/replayer.js' };

/** The process has said why on standard error, which it shares with us. */
export class StartError extends Error {
  override name = 'StartError';

  constructor(readonly exitCode: number) {
    super(`a process ended with code ${exitCode} as it started`);
  }
}

/** The API or a worker as a process of its own, which ends in order when this one does, however that happens. */
export class Role<Greeting = unknown> {
  /** Its first message, sent once it serves. */
  readonly ready: Promise<Greeting>;
  /** Its exit code, as a shell would give it. */
  readonly ended: Promise<number>;
  readonly #child: ChildProcess;

  constructor(name: keyof typeof SCRIPTS, flags: string[], defaults: NodeJS.ProcessEnv = {}) {
    const child = fork(packagePath('dist', 'apps', SCRIPTS[name]), flags, {
      env: { ...defaults, ...process.env },
      stdio: ['ignore', 2, 2, 'ipc'],
    });
    this.#child = child;
    this.ended = new Promise((resolve, reject) => {
      child
        .once('error', reject)
        .once('exit', (code, signal) => resolve(code ?? 128 + constants.signals[signal!]));
    });
    this.ready = new Promise((resolve, reject) => {
      child.once('message', (greeting) => resolve(greeting as Greeting));
      this.ended.then((code) => reject(new StartError(code)), reject);
    });
    // Not everyone who starts a role waits for it.
    this.ready.catch(() => {});
  }

  get running(): boolean {
    return this.#child.exitCode === null && this.#child.signalCode === null;
  }

  /** Two-way calls with a role that is ready. They fail once it has ended. */
  connect<Remote extends object>(calls: object): Remote {
    const channel = openChannel<Remote>(this.#child, calls);
    void this.ended.then((code) => channel.close(new Error(`the worker ended with code ${code}`)));
    return channel.remote;
  }

  signal(name: NodeJS.Signals): void {
    this.#child.kill(name);
  }

  stop(): Promise<number> {
    if (this.#child.connected) this.#child.disconnect();
    return this.ended;
  }
}

export interface ApiGreeting {
  url: string;
  requireTokens: boolean;
  /** Of a private server. */
  token?: string;
}

/** For a role that serves one command, whose terminal is for results and progress. */
export const QUIET = { VERBALAB_LOG_LEVEL: 'error' };
