import { randomUUID } from 'node:crypto';
import { InvalidArgumentError, type Command } from 'commander';
import {
  ApiError,
  isTransient,
  type Client,
  type SweepFile,
  type SweepState,
} from '../../../lib/client/index.ts';
import { describeCounts } from '../../../lib/client/wording.ts';
import { parseSweep, prioritySchema, SWEEP_LIMITS } from '../../../lib/domain/sweep.ts';
import { readSweepFile } from '../../../lib/planning/sweep-file.ts';
import { InvalidInputError } from '../../../lib/platform/errors.ts';
import { numberIn } from '../../../lib/platform/numbers.ts';
import { pause } from '../../../lib/platform/timing.ts';
import { ValidationError } from '../../../lib/platform/validation.ts';
import type { EncodingQuery } from '../../../lib/protocol/common.ts';
import { clientCommand, withClient, type ServerOptions } from '../connection.ts';
import { describeDryRun } from '../describe.ts';
import { interruption } from '../exit.ts';
import { readInput, encodingOption } from '../input.ts';
import { withTrainingOptions, type WorkerOptions } from '../local-worker.ts';
import { note, printEither } from '../output.ts';
import { seeThrough } from '../report.ts';

type LoadOptions = ServerOptions & EncodingQuery;

interface RunOptions extends WorkerOptions, EncodingQuery {
  dryRun?: boolean;
  detach?: boolean;
  priority?: number;
}

const SUBMIT_TRIES = 5;

function priorityOf(text: string): number {
  const { data } = prioritySchema.safeParse(numberIn(text));
  if (data !== undefined) return data;
  const { minValue, maxValue } = prioritySchema;
  throw new InvalidArgumentError(`It must be a whole number from ${minValue} to ${maxValue}.`);
}

/** Only a server knows the datasets and the models. Without one, the faults of the file itself are still told. */
async function allFaults(own: Error, bytes: Uint8Array, options: LoadOptions): Promise<Error> {
  const ask = (client: Client): Promise<unknown> =>
    client.dryRun(new Uint8Array(bytes), { encoding: options.encoding });
  const answer: unknown = await withClient(options, ask).catch((error: unknown) => error);
  return answer instanceof ApiError && answer.problem.errors ? answer : own;
}

export async function loadSweep(file: string, options: LoadOptions = {}): Promise<SweepFile> {
  const bytes = await readInput(file, SWEEP_LIMITS.bytes);
  try {
    return parseSweep(readSweepFile(bytes, options.encoding));
  } catch (error) {
    if (!(error instanceof InvalidInputError)) throw error;
    const { message } = error instanceof ValidationError ? await allFaults(error, bytes, options) : error;
    throw new InvalidInputError(`${file} is not a valid sweep:\n${message.replace(/^/gm, '  ')}`);
  }
}

/** An answer may get lost after the sweep was stored, and the key makes asking again safe. */
async function submitOnce(client: Client, file: SweepFile): Promise<SweepState> {
  const idempotencyKey = randomUUID();
  for (let tries = 1; ; tries++) {
    try {
      return await client.submitSweep(file, { idempotencyKey });
    } catch (error) {
      if (!isTransient(error) || tries === SUBMIT_TRIES) throw error;
      await pause(1000 * tries);
    }
  }
}

/** Submits the sweep, or takes up the unfinished one that an interrupted command left. */
export async function startSweep(client: Client, file: SweepFile): Promise<SweepState> {
  const { unfinishedSweepId } = await client.dryRun(file);
  const sweep = await (unfinishedSweepId ? client.getSweep(unfinishedSweepId) : submitOnce(client, file));
  note(
    `${unfinishedSweepId ? 'Continuing' : 'Submitted'} ${sweep.id} (${sweep.name}): ${describeCounts(sweep.counts)}`,
  );
  for (const warning of sweep.warnings) note(`warning: ${warning}`);
  return sweep;
}

export function registerRun(program: Command): void {
  const command = clientCommand(
    program,
    'run <file>',
    'submit a sweep, show its progress and print its tables',
    'run examples/floor.yaml',
    'run examples/paper.yaml --dry-run',
    'run sweep.yaml --slots 4',
    'run sweep.yaml --server http://lab:7410 --detach',
  );
  withTrainingOptions(command)
    .option('--dry-run', 'list the cells, the trainings needed and the warnings, and submit nothing')
    .option('--detach', "submit, print the sweep's id and exit")
    .option('--priority <n>', "in place of the file's; higher goes first", priorityOf)
    .addOption(encodingOption())
    .action(async (path: string, options: RunOptions) => {
      const file = await loadSweep(path, options);
      if (options.priority !== undefined) file.priority = options.priority;
      await withClient(options, async (client) => {
        if (options.dryRun) return printEither(options, await client.dryRun(file), describeDryRun);
        const interrupted = interruption();
        const sweep = await startSweep(client, file);
        if (options.detach) return printEither(options, sweep, ({ id }) => id);
        return seeThrough(client, sweep, options, interrupted);
      });
    });
}
