import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import type { Command } from 'commander';
import { ENGINE_HELP } from '../../../lib/engine/runtime/engines.ts';
import { counted } from '../../../lib/platform/numbers.ts';
import { pause } from '../../../lib/platform/timing.ts';
import { EXIT, interruption } from '../exit.ts';
import { wholeNumber } from '../input.ts';
import { note, print, withExamples } from '../output.ts';
import { Role, type ApiGreeting } from '../processes.ts';

type Flags = Record<string, string | number | boolean | undefined>;

const API_OPTIONS = {
  '--port <number>': 'the port; 0 picks a free one (default: VERBALAB_PORT, or 7410)',
  '--host <address>': 'the address; any but loopback requires tokens (default: VERBALAB_HOST, or 127.0.0.1)',
  '--require-tokens': 'require tokens on loopback too',
};

const WORKER_OPTIONS = {
  '--gpus <which>': 'auto, all, none, or indices such as 0,1 (default: auto)',
  '--engine <name>': ENGINE_HELP,
  '--slots <number>': 'trainers on each device; 0 serves only endpoints (default: 1)',
  '--threads <number>': 'CPU threads for each trainer (default: the cores, shared out)',
  '--memory <GB>': 'the most memory that a slot offers',
  '--exit-when-idle <seconds>': 'exit after this long without work',
};

function withOptions(command: Command, options: Record<string, string>): Command {
  for (const [flags, description] of Object.entries(options)) command.option(flags, description);
  return command;
}

/** The roles check their own flags. */
function passOn(given: Flags, options: Record<string, string>): string[] {
  return Object.keys(options).flatMap((usage) => {
    const flag = usage.split(' ')[0]!;
    const value = given[flag.slice(2).replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase())];
    return value === undefined ? [] : value === true ? flag : `${flag}=${value}`;
  });
}

function announce({ url, requireTokens }: ApiGreeting): void {
  print(
    `verbalab is at ${url}${requireTokens ? ' (tokens are required; `verbalab token create` makes one)' : ''}`,
  );
}

/** Stands in for one role: it gets our signals, and we take its exit code. */
async function attend(role: Role): Promise<void> {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGUSR2'] as const)
    process.on(signal, () => role.signal(signal));
  process.exitCode = await role.ended;
}

/** Starts a worker again when it dies, but not when it has drained. Resolves once `stop` has ended it. */
async function supervise(first: Role, flags: string[], stop: AbortSignal): Promise<void> {
  let worker = first;
  const end = (): void => void worker.stop();
  if (stop.aborted) end();
  stop.addEventListener('abort', end);
  for (let code = await worker.ended; code !== 0; code = await worker.ended) {
    await pause(2000, stop);
    if (stop.aborted) return;
    note(`A worker ended with code ${code}; starting another`);
    worker = new Role('worker', flags);
  }
}

async function up(options: Flags & { workers: number }): Promise<void> {
  const interrupted = interruption();
  const ending = new AbortController();
  interrupted.addEventListener('abort', () => ending.abort());
  const shared = Math.max(
    1,
    Math.floor(availableParallelism() / options.workers / (Number(options.slots) || 1)),
  );
  const flags = passOn({ threads: options.workers > 1 ? shared : undefined, ...options }, WORKER_OPTIONS);
  const api = new Role<ApiGreeting>('api', passOn(options, API_OPTIONS));
  const supervised: Promise<void>[] = [];
  try {
    const greeting = await api.ready;
    const workers = Array.from({ length: options.workers }, () => new Role('worker', flags));
    supervised.push(...workers.map((worker) => supervise(worker, flags, ending.signal)));
    await Promise.all(workers.map(({ ready }) => ready));
    announce(greeting);
    note(`${counted(options.workers, 'worker')} started. Ctrl-C stops everything and loses nothing.`);
    if (!interrupted.aborted) await Promise.race([api.ended, once(interrupted, 'abort')]);
  } catch (error) {
    if (!interrupted.aborted) throw error;
  } finally {
    ending.abort();
    await Promise.all(supervised);
    if ((await api.stop()) !== 0 && !interrupted.aborted) process.exitCode = EXIT.failed;
  }
}

export function registerServe(program: Command): void {
  const all = withOptions(program.command('up'), { ...API_OPTIONS, ...WORKER_OPTIONS })
    .description('run the API, the dashboard and workers')
    .option('--workers <number>', 'worker processes, which may be 0', wholeNumber, 1)
    .action(up);
  withExamples(all, 'up', 'up --host 0.0.0.0 --workers 0');

  const api = withOptions(program.command('api'), API_OPTIONS)
    .description('run the API and the dashboard alone')
    .action((options: Flags) => {
      const role = new Role<ApiGreeting>('api', passOn(options, API_OPTIONS));
      role.ready.then(announce, () => {});
      return attend(role);
    });
  withExamples(api, 'api --port 8080');

  const worker = withOptions(program.command('worker'), WORKER_OPTIONS)
    .description('run one worker; SIGTERM hands its runs back, and SIGUSR2 drains it')
    .action((options: Flags) => attend(new Role('worker', passOn(options, WORKER_OPTIONS))));
  withExamples(worker, 'worker --gpus 0,1', 'worker --gpus none --slots 4');
}
