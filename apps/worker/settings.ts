import { parseArgs } from 'node:util';
import { MOST_SLOTS } from '../../lib/domain/attempt.ts';
import { type EngineChoice, engineChoice } from '../../lib/engine/runtime/engines.ts';
import { InvalidInputError } from '../../lib/platform/errors.ts';
import { numberVariable } from '../../lib/platform/variables.ts';
import { leaseSeconds } from '../../lib/store/scheduler/lease.ts';
import type { Allowances } from './vigil.ts';

export interface WorkerSettings extends Allowances {
  /** `auto` takes the CPU where there is no GPU; `all` and a list of places insist on GPUs. */
  gpus: 'auto' | 'all' | 'none' | number[];
  engine: EngineChoice;
  /** With 0 it serves only endpoints. */
  slotsPerDevice: number;
  threads: number | undefined;
  /** The most that a slot offers. */
  memoryBytes: number;
  /** It exits after this long without a job. */
  idleSeconds: number;
  leaseSeconds: number;
  checkpointSeconds: number;
  /** How long a trainer has for its last checkpoint. */
  stopSeconds: number;
  retrySeconds: number;
  keepModelSeconds: number;
  trainerScript: string;
}

const MOST_THREADS = 1024;

function count(flag: string, text: string | undefined, most: number, least = 1): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new InvalidInputError(
    `${flag} must be a whole number from ${least} to ${most}, not ${JSON.stringify(text)}`,
  );
}

function gpuChoice(text = 'auto'): WorkerSettings['gpus'] {
  if (text === 'auto' || text === 'all' || text === 'none') return text;
  if (/^\d+(, ?\d+)*$/.test(text)) return [...new Set(text.split(',').map(Number))];
  throw new InvalidInputError(
    `--gpus must be auto, all, none or a list such as 0,1, not ${JSON.stringify(text)}`,
  );
}

function limit(flag: string, text: string | undefined, unit: string): number {
  if (text === undefined) return Infinity;
  if (Number(text) > 0) return Number(text);
  throw new InvalidInputError(`${flag} must be a number of ${unit} above 0, not ${JSON.stringify(text)}`);
}

export function readSettings(args: string[], trainerScript: string): WorkerSettings {
  const text = { type: 'string' } as const;
  const { values } = parseArgs({
    args,
    options: { gpus: text, engine: text, slots: text, threads: text, memory: text, 'exit-when-idle': text },
  });
  return {
    gpus: gpuChoice(values.gpus),
    engine: engineChoice(values.engine),
    slotsPerDevice: count('--slots', values.slots, MOST_SLOTS, process.env.VERBALAB_ENDPOINTS ? 0 : 1) ?? 1,
    threads: count('--threads', values.threads, MOST_THREADS),
    memoryBytes: limit('--memory', values.memory, 'gigabytes') * 1e9,
    idleSeconds: limit('--exit-when-idle', values['exit-when-idle'], 'seconds'),
    leaseSeconds: leaseSeconds(),
    frozenSeconds: leaseSeconds() * 2,
    stallSeconds: numberVariable('VERBALAB_STALL_SECONDS', 1) ?? 300,
    checkpointSeconds: numberVariable('VERBALAB_CHECKPOINT_SECONDS', 0) ?? 300,
    // A supervisor kills after 30 s. A person can wait for a large model, or press Ctrl-C again.
    stopSeconds: numberVariable('VERBALAB_STOP_SECONDS', 0) ?? (process.stderr.isTTY ? 300 : 25),
    retrySeconds: numberVariable('VERBALAB_RETRY_SECONDS', 0) ?? 2,
    keepModelSeconds: numberVariable('VERBALAB_KEEP_MODEL_SECONDS', 0) ?? 300,
    trainerScript,
  };
}
