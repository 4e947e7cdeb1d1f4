import { hostname } from 'node:os';
import type { Command } from 'commander';
import type { Client, Worker } from '../../lib/client/index.ts';
import { endpointId } from '../../lib/domain/endpoint.ts';
import { ENGINE_VERSION } from '../../lib/domain/plan.ts';
import { ENGINE_HELP, engineChoice } from '../../lib/engine/runtime/engines.ts';
import { readEndpoints } from '../../lib/models/endpoint/config.ts';
import { InvalidInputError } from '../../lib/platform/errors.ts';
import { repeat } from '../../lib/platform/timing.ts';
import type { ServerOptions } from './connection.ts';
import { EXIT } from './exit.ts';
import { slotCount } from './input.ts';
import { note } from './output.ts';
import { QUIET, Role, StartError } from './processes.ts';

const CHECK_EVERY_MS = 2000;
const MOST_DEATHS = 3;

export interface WorkerOptions extends ServerOptions {
  engine?: string;
  slots?: number;
}

const workerFlags = ({ engine, slots }: WorkerOptions): string[] =>
  Object.entries({ engine, slots }).flatMap(([name, value]) => (value ? `--${name}=${value}` : []));

/** For a command that may start a worker. A wrong name is refused before anything is submitted. */
export function withEngineOption(command: Command): Command {
  return command.option('--engine <name>', ENGINE_HELP).hook('preAction', () => {
    const options = command.opts<WorkerOptions>();
    const [flag] = workerFlags(options);
    if (!options.server) engineChoice(options.engine);
    else if (flag)
      throw new InvalidInputError(
        `${flag.split('=')[0]} is for a worker that this command starts; a server's workers have their own`,
      );
  });
}

/** For a command whose worker may have many trainings to do. */
export const withTrainingOptions = (command: Command): Command =>
  withEngineOption(command).option(
    '--slots <number>',
    'trainings at once on each device (default: 1)',
    slotCount,
  );

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** A worker of this command's own, started whenever the running ones are not `enough`. */
class Standby {
  worker: Role | undefined;
  private deaths = 0;

  constructor(
    private readonly client: Client,
    private readonly flags: string[],
    private readonly enough: (usable: Worker[]) => boolean,
  ) {}

  async provide(): Promise<void> {
    if (this.worker?.running) return;
    const code = await this.worker?.ended;
    this.worker = undefined;
    // A run that loses its worker spends no retry, so this would never end by itself.
    if (code && ++this.deaths === MOST_DEATHS) {
      note(
        `error: ${this.deaths} workers have died, the last with code ${code}; the sweep and its results are kept`,
      );
      throw new StartError(EXIT.failed);
    }
    const { items } = await this.client.listWorkers();
    // A worker that was killed stays listed until its lease runs out.
    const usable = items.filter(
      ({ draining, engineVersion, host, pid }) =>
        !draining && engineVersion === ENGINE_VERSION && (host !== hostname() || isAlive(pid)),
    );
    if (this.enough(usable)) return;
    this.worker = new Role('worker', this.flags, QUIET);
    await this.worker.ready;
  }
}

/**
 * Without a server, runs a worker during `use` whenever the store has none: two on one machine would only fight
 * over its memory. It keeps looking, because the other worker may belong to a command that ends first. Where that
 * one lacks this command's endpoints, a worker with no slots serves them.
 */
export async function withWorker<Result>(
  client: Client,
  options: WorkerOptions,
  use: (abandoned: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const { server, engine, slots: slotsWanted } = options;
  const abandoned = new AbortController();
  if (server) return use(abandoned.signal);
  const wanted = (await readEndpoints()).map(endpointId);
  const forDevices = new Standby(client, workerFlags(options), (usable) =>
    usable.some(({ slots }) => slots.length > 0),
  );
  const forEndpoints = new Standby(client, ['--slots=0'], (usable) => {
    const served = usable.flatMap(({ endpoints }) => endpoints.map(endpointId));
    return Boolean(forDevices.worker) || wanted.every((id) => served.includes(id));
  });
  const provide = (): Promise<void> => forDevices.provide().then(() => forEndpoints.provide());

  await provide();
  if (!forDevices.worker && (slotsWanted || engineChoice(engine) !== 'auto'))
    note(
      'warning: a worker is running already, and it keeps the engine and the slots that it was started with',
    );
  let giveUp: (error: unknown) => void;
  const cannotStart = new Promise<never>((_, reject) => (giveUp = reject));
  const watcher = repeat(CHECK_EVERY_MS, provide, (error) => error instanceof StartError && giveUp(error));
  try {
    return await Promise.race([use(abandoned.signal), cannotStart]);
  } finally {
    abandoned.abort();
    await watcher.stop();
    await Promise.all([forDevices.worker?.stop(), forEndpoints.worker?.stop()]);
  }
}
