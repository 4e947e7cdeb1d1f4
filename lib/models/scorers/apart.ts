// Runs a scorer in a process of its own, which starts with the engine's environment and gives all its memory back.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import {
  type DeviceKind,
  type EngineChoice,
  type EngineName,
  enginesFor,
} from '../../engine/runtime/engines.ts';
import { isEngineNotice, trainerEnvironment } from '../../engine/runtime/environment.ts';
import type { ScoredExample } from '../../metrics/metric.ts';
import { InvalidInputError, UnavailableError } from '../../platform/errors.ts';
import { packagePath } from '../../platform/paths.ts';
import type { ScorerIdentity, ScorerOptions } from './scorer.ts';

export interface Scored {
  signature: string;
  rows: number[][];
}

export interface Request {
  identity: ScorerIdentity & { revision: string };
  examples: readonly ScoredExample[];
  engine: EngineName;
  device: DeviceKind;
}

export interface Failure {
  name: string;
  message: string;
  /** Whether the engine did not load, so that another might. */
  ofEngine: boolean;
}

export type Outcome = { scored: Scored } | { failure: Failure };
export type Message = Outcome | { done: number };

interface Listeners extends Pick<ScorerOptions, 'report'> {
  onProgress: (done: number) => void;
}

async function run(request: Request, { report, onProgress }: Listeners): Promise<Outcome> {
  const child = fork(packagePath('dist', 'lib', 'models', 'scorers', 'apart-process.js'), {
    env: trainerEnvironment({ engine: request.engine }),
    execArgv: [],
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  let outcome: Outcome | undefined;
  createInterface(child.stderr!).on('line', (line) => isEngineNotice(line) || report(line));
  child.on('message', (message: Message) => {
    if ('done' in message) onProgress(message.done);
    else outcome = message;
  });
  // A child that dies before it has read this is reported below.
  child.send(request, () => {});
  await once(child, 'close');
  if (outcome) return outcome;
  const cause =
    child.signalCode === 'SIGKILL'
      ? 'was killed, perhaps for want of memory'
      : `crashed (${child.signalCode ?? child.exitCode})`;
  throw new Error(
    `the process that computes ${request.identity.metric} ${cause}; verbalab doctor tests the engine`,
  );
}

export async function scoreApart(
  { engine: choice, ...request }: Omit<Request, 'engine'> & { engine: EngineChoice },
  listeners: Listeners,
): Promise<Scored> {
  const engines = enginesFor(choice, request.device);
  for (;;) {
    const outcome = await run({ ...request, engine: engines.shift()! }, listeners);
    if ('scored' in outcome) return outcome.scored;
    const { name, message, ofEngine } = outcome.failure;
    if (!ofEngine || engines.length === 0)
      throw new ([InvalidInputError, UnavailableError].find((kind) => kind.name === name) ?? Error)(message);
    listeners.report(`${message}; trying ${engines[0]}`);
  }
}
