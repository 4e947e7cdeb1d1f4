import { mkdtemp, rm, statfs } from 'node:fs/promises';
import { join } from 'node:path';
import { type Command, Option } from 'commander';
import {
  type DeviceKind,
  ENGINE_HELP,
  type EngineChoice,
  engineChoice,
  enginesFor,
  installEngines,
} from '../../../lib/engine/runtime/engines.ts';
import type { TrainerNeeds } from '../../../lib/engine/runtime/environment.ts';
import { examineEngine } from '../../../lib/engine/runtime/examine.ts';
import { listGpus } from '../../../lib/engine/runtime/gpus.ts';
import { readEndpoints } from '../../../lib/models/endpoint/config.ts';
import { credentialsOf } from '../../../lib/models/endpoint/credentials.ts';
import { messageOf } from '../../../lib/platform/errors.ts';
import { makeFolder } from '../../../lib/platform/folders.ts';
import { gigabytes } from '../../../lib/platform/numbers.ts';
import { cacheFolder, homeFolder } from '../../../lib/platform/paths.ts';
import { CODE_VERSION } from '../../../lib/platform/version.ts';
import { EXIT } from '../exit.ts';
import { columns, type JsonOption, note, printEither, withExamples } from '../output.ts';

interface DoctorOptions extends JsonOption {
  device: 'auto' | DeviceKind;
  engine?: string;
  install?: 'cpu' | 'cuda';
}

interface Finding {
  name: string;
  status: 'ok' | 'warning' | 'failed';
  detail: string;
}

async function checkFolder(folder: string, variable: string): Promise<string> {
  try {
    await makeFolder(folder);
    await rm(await mkdtemp(join(folder, 'doctor-')), { recursive: true });
  } catch (error) {
    throw new Error(`${messageOf(error)}; ${variable} names another place`, { cause: error });
  }
  const { bavail, bsize } = await statfs(folder);
  return `${folder}, ${gigabytes(bavail * bsize)} free`;
}

async function finding(
  name: string,
  work: () => Promise<string>,
  ifNot: Finding['status'],
): Promise<Finding> {
  try {
    return { name, status: 'ok', detail: await work() };
  } catch (error) {
    return { name, status: ifNot, detail: messageOf(error) };
  }
}

async function checkEngine(needs: TrainerNeeds, kind: DeviceKind): Promise<string> {
  const { engine, device, location, losses } = await examineEngine(needs, kind, note);
  const [first, last] = losses.map((loss) => loss.toFixed(3));
  const version = engine.slice(needs.engine.length + 1);
  return `${version} on ${device}; a training step took the loss from ${first} to ${last}; in ${location}`;
}

/** Those that a worker would use here, tried as it would try them. */
async function checkEngines(choice: EngineChoice, device: DoctorOptions['device']): Promise<Finding[]> {
  const kind = device !== 'auto' ? device : (await listGpus(note)).length > 0 ? 'gpu' : 'cpu';
  const findings: Finding[] = [];
  for (const engine of enginesFor(choice, kind)) {
    findings.push(await finding(engine, () => checkEngine({ engine }, kind), 'failed'));
    if (findings.at(-1)!.status === 'ok') break;
  }
  if (kind === 'cpu' || findings.at(-1)!.status !== 'ok') return findings;
  for (const passedOver of findings.slice(0, -1)) passedOver.status = 'warning';
  // A worker answers `verbalize` on the CPU.
  const [engine] = enginesFor(choice, 'cpu');
  return [
    ...findings,
    await finding(engine, () => checkEngine({ engine, besideGpus: true }, 'cpu'), 'warning'),
  ];
}

async function checkHub(): Promise<string> {
  const { UnreachableError } = await import('../../../lib/models/checkpoints/hub/client.ts');
  const { headOf } = await import('../../../lib/models/checkpoints/hub/revision.ts');
  const id = 'google-t5/t5-small';
  const commit = await headOf({ id }, 'main').catch((error: unknown) => {
    if (!(error instanceof UnreachableError)) throw error;
    throw new Error(
      `the hub cannot be reached (${error.reason}), so only cached models and folders can be used`,
    );
  });
  return `the hub answers: ${id} is at ${commit.slice(0, 8)}`;
}

/** It sends no request, which might cost money. */
async function checkEndpoints(): Promise<string> {
  const endpoints = await readEndpoints();
  endpoints.forEach(credentialsOf);
  return (
    endpoints.map(({ model, revision }) => `${model} is ${revision}`).join('; ') || 'the file names none'
  );
}

/** Only a server is opened: the embedded database needs nothing that the folder's check has not shown. */
async function checkServers(): Promise<string> {
  if (!process.env.DATABASE_URL) return 'embedded, since DATABASE_URL is not set';
  const { openStore } = await import('../../../lib/store/database/open.ts');
  const { checkStore } = await import('../../../lib/store/database/health.ts');
  const store = await openStore();
  const { database, queue, warnings } = await store.artifacts
    .check()
    .then(() => checkStore(store))
    .finally(() => store.close());
  const problems = [database, queue, ...warnings].filter(Boolean);
  if (problems.length > 0) throw new Error(problems.join('; '));
  return process.env.REDIS_URL ? 'Postgres and Redis answer' : 'Postgres answers, and holds the queue';
}

async function examine(choice: EngineChoice, device: DoctorOptions['device']): Promise<Finding[]> {
  const versions = `${CODE_VERSION} on Node ${process.versions.node}, ${process.platform} ${process.arch}`;
  const noDriver = (error: unknown): Finding[] => [
    { name: 'gpu', status: 'failed', detail: messageOf(error) },
  ];
  return [
    { name: 'verbalab', status: 'ok', detail: versions },
    await finding('home', () => checkFolder(homeFolder(), 'VERBALAB_HOME'), 'failed'),
    await finding('cache', () => checkFolder(cacheFolder(), 'VERBALAB_CACHE'), 'failed'),
    ...(await checkEngines(choice, device).catch(noDriver)),
    await finding('models', checkHub, 'warning'),
    ...(process.env.VERBALAB_ENDPOINTS ? [await finding('endpoints', checkEndpoints, 'failed')] : []),
    await finding('store', checkServers, 'failed'),
  ];
}

export function registerDoctor(program: Command): void {
  const command = program
    .command('doctor')
    .description('set the engine up, train a step with it, and say how to fix what is missing')
    .addOption(
      new Option('--device <device>', 'the one to test').choices(['auto', 'cpu', 'gpu']).default('auto'),
    )
    .option('--engine <name>', ENGINE_HELP)
    .addOption(
      new Option(
        '--install <build>',
        'only set up all that a worker on such a device may need, as for an image',
      ).choices(['cpu', 'cuda']),
    )
    .option('--json', 'print JSON')
    .action(async (options: DoctorOptions) => {
      const choice = engineChoice(options.engine);
      if (options.install) {
        const binding = await installEngines(choice, options.install === 'cuda' ? 'gpu' : 'cpu', note);
        return printEither(options, { binding }, () => binding);
      }
      const findings = await examine(choice, options.device);
      printEither(options, { findings }, () =>
        columns(findings.map(({ name, status, detail }) => [name, status, detail])),
      );
      if (findings.some(({ status }) => status === 'failed')) process.exitCode = EXIT.failed;
    });
  withExamples(command, 'doctor', 'doctor --device gpu', 'doctor --install cuda --engine xla');
}
