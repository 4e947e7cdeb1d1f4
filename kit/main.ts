// What run.sh starts on the node.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { copyFile, mkdir, readdir, rm, symlink } from 'node:fs/promises';
import { basename, delimiter, dirname, extname, join, resolve } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { slotCount } from '../apps/cli/input.ts';
import { modelFixture } from '../bench/parity.ts';
import type { DeviceKind } from '../lib/engine/runtime/engines.ts';
import { examineEngine } from '../lib/engine/runtime/examine.ts';
import { listGpus } from '../lib/engine/runtime/gpus.ts';
import { pluginAtHand, PORTABLE_ENGINE } from '../lib/engine/runtime/portable.ts';
import { InvalidInputError, messageOf } from '../lib/platform/errors.ts';
import { packagePath } from '../lib/platform/paths.ts';
import { type Manifest, MANIFEST_FILE } from './manifest.ts';
import { benchmarkTasks, CLI, parityTasks, type Place, readSweep, sweepTasks } from './parts.ts';
import { type Outcome, runTasks, type Task, writeJson } from './tasks.ts';

interface Options {
  out: string;
  minutes: number;
  again?: boolean;
  model?: string;
  languageModel?: string;
}

const EXIT = { done: 0, failed: 1, refused: 2, unfinished: 75 };

const manifest = JSON.parse(readFileSync(packagePath(MANIFEST_FILE), 'utf8')) as Manifest;
const large = process.env.VERBALAB_KIT_LARGE!;
const unpacked = dirname(packagePath());
/** Another kit may hold other code, so it starts afresh. Only what has been compiled is shared. */
const kitState = join(unpacked, basename(packagePath()).replace('product', 'state'));

const shortHash = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 6);

/** Points everything at what the kit has brought, and away from any server. */
async function settleIn(): Promise<void> {
  const cache = join(kitState, 'cache');
  await mkdir(join(cache, 'runtime'), { recursive: true });
  for (const runtime of [packagePath('runtime'), join(large, 'runtime')].filter((folder) =>
    existsSync(folder),
  )) {
    for (const name of await readdir(runtime)) {
      const link = join(cache, 'runtime', name);
      if (existsSync(link)) continue;
      await rm(link, { force: true }); // one from before the folder was moved
      await symlink(join(runtime, name), link);
    }
  }
  for (const name of ['DATABASE_URL', 'REDIS_URL', 'VERBALAB_SERVER', 'VERBALAB_ARTIFACTS'])
    delete process.env[name];
  Object.assign(process.env, {
    VERBALAB_ENGINE: PORTABLE_ENGINE,
    VERBALAB_HOME: kitState,
    VERBALAB_CACHE: cache,
    VERBALAB_DATA_MIRROR: packagePath('data'),
    VERBALAB_MODEL_ROOTS: [modelFixture(), join(large, 'models'), process.env.VERBALAB_MODEL_ROOTS]
      .filter(Boolean)
      .join(delimiter),
    HF_HUB_OFFLINE: '1',
    ...(existsSync(join(large, 'hub')) && { HF_HUB_CACHE: join(large, 'hub') }),
  });
  process.env.VERBALAB_EXECUTABLES ||= join(unpacked, 'executables');
  process.env.TORCHINDUCTOR_CACHE_DIR ||= join(unpacked, 'inductor');
  process.env.VERBALAB_PYTHON ||= 'python3';
}

async function findDevice(): Promise<DeviceKind> {
  const device = (await listGpus(console.error)).length > 0 ? 'gpu' : 'cpu';
  process.env.VERBALAB_PJRT_PLUGIN = await pluginAtHand(device);
  return device;
}

/** `variant` is all else that makes its figures other ones. */
async function runPart(
  name: string,
  variant: string,
  chosen: string[],
  options: Options,
  tasksAt: (place: Place) => Record<string, Task>,
): Promise<void> {
  const stopper = new AbortController();
  setTimeout(() => stopper.abort(), options.minutes * 60_000 - performance.now()).unref();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stopper.abort());
  await settleIn();
  const device = await findDevice();
  const { engine, device: hardware } = await examineEngine(
    { engine: PORTABLE_ENGINE },
    device,
    console.error,
  );
  console.error(`${engine} on ${hardware}`);

  const partState = join(
    kitState,
    shortHash([name, variant, engine, hardware, process.env.XLA_FLAGS].join('\n')),
  );
  if (options.again) await rm(partState, { recursive: true, force: true });
  const archive = join(partState, 'archive.gz');
  const all = tasksAt({ manifest, device, large, kitState, partState, archive });
  const unknown = chosen.find((task) => !Object.hasOwn(all, task));
  if (unknown)
    throw new InvalidInputError(`${name} has no task ${unknown}; it has ${Object.keys(all).join(', ')}`);
  const names = chosen.length > 0 ? chosen : Object.keys(all);

  const out = join(resolve(options.out), name);
  const publish = async (tasks: Record<string, Outcome>): Promise<void> => {
    await writeJson(`${out}.json`, {
      code: manifest.code,
      engine,
      device: hardware,
      flags: process.env.XLA_FLAGS,
      tasks,
    });
    if (existsSync(archive)) await copyFile(archive, `${out}.verbalab.gz`);
  };
  const tasks = Object.fromEntries(names.map((task) => [task, all[task]!]));
  const outcomes = await runTasks(tasks, join(partState, 'outcomes.json'), stopper.signal, publish);
  for (const task of names) console.log(`${task.padEnd(14)} ${outcomes[task]!.status}`);
  console.log(
    `The figures are in ${out}.json${existsSync(archive) ? `, and the results in ${out}.verbalab.gz` : ''}`,
  );
  const worst = (['unfinished', 'failed'] as const).find((status) =>
    names.some((task) => outcomes[task]!.status === status),
  );
  if (worst === 'unfinished') console.log('The same command goes on from here.');
  process.exitCode = EXIT[worst ?? 'done'];
}

function minutesOf(text: string): number {
  if (Number(text) > 0 && Number(text) <= 30_000) return Number(text);
  throw new InvalidArgumentError('It must be a number above 0, and at most 30000.');
}

const program = new Command('run.sh')
  .description(`verbalab ${manifest.code}, for a node with no network.`)
  .enablePositionalOptions()
  .exitOverride(({ exitCode }) => process.exit(exitCode && EXIT.refused))
  .addHelpText(
    'after',
    '\nExit codes: 0 done, 1 something failed, 2 refused, 75 the same command goes on from here',
  );

const part = (usage: string, description: string): Command =>
  program
    .command(usage)
    .description(description)
    .option('--out <folder>', 'for the figures and the archive', 'results')
    .option('--minutes <number>', 'then it stops, which takes up to 45 s more', minutesOf, 9);

const AGAIN = ['--again', 'measure anew what an earlier call has done'] as const;

part('parity [tasks...]', "compare tiny models with transformers' results, and run a tiny sweep")
  .option(...AGAIN)
  .action((tasks: string[], options: Options) => runPart('parity', '', tasks, options, parityTasks));

part('bench [tasks...]', 'race PyTorch, which must be in the python3 on the PATH or in VERBALAB_PYTHON')
  .option(...AGAIN)
  .option('--model <name>', 'one of the hub that was packed, in place of the random weights')
  .option('--language-model <name>', 'likewise, for lora and prompted, of which the first also needs peft')
  .action((tasks: string[], options: Options) =>
    runPart('bench', [options.model, options.languageModel].join(), tasks, options, (place) =>
      benchmarkTasks(place, options),
    ),
  );

part('sweep <file>', 'run a sweep file')
  .option(
    '--slots <number>',
    'trainings at once on each card, so that one computes while another compiles',
    slotCount,
    1,
  )
  .action(async (file: string, options: Options & { slots: number }) => {
    const sweep = await readSweep(file, manifest, large);
    await runPart(`sweep-${basename(file, extname(file))}`, JSON.stringify(sweep), [], options, (place) =>
      sweepTasks(sweep, place, options.slots),
    );
  });

program
  .command('verbalab <args...>')
  .description('any command, on the store of the sweeps: such as `export EXPERIMENT FOLDER`')
  .passThroughOptions()
  .allowUnknownOption()
  .helpOption(false)
  .action(async (args: string[]) => {
    await settleIn();
    await findDevice().catch(() => undefined); // most commands need none
    process.exitCode =
      spawnSync(process.execPath, [CLI, ...args], { stdio: 'inherit' }).status ?? EXIT.failed;
  });

await program.parseAsync().catch((error: unknown) => {
  console.error(`error: ${messageOf(error)}`);
  process.exitCode = error instanceof InvalidInputError ? EXIT.refused : EXIT.failed;
});
