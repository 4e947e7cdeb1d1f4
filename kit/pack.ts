import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { Command, Option } from 'commander';
import { portableFolders } from '../lib/engine/runtime/portable.ts';
import { MODEL_METRIC_NAMES, type ModelMetricName } from '../lib/metrics/model-metrics.ts';
import { InvalidInputError, messageOf } from '../lib/platform/errors.ts';
import { counted } from '../lib/platform/numbers.ts';
import { packagePath } from '../lib/platform/paths.ts';
import { CODE_VERSION } from '../lib/platform/version.ts';
import { addDataset, addMetric, addModel, addProduct, copy, filesOf } from './contents.ts';
import { type Manifest, MANIFEST_FILE } from './manifest.ts';
import { isPiece, writeChecksums, writePieces } from './pieces.ts';
import { writeOutline } from './random-model.ts';

interface Options {
  out: string;
  model?: string[];
  dataset?: string[];
  metric?: ModelMetricName[];
  plugin?: 'cpu' | 'cuda';
  benchmark: string | false;
  benchmarkLanguageModel: string;
}

/** npm runs a script in the package's folder. */
const fromCaller = (path: string): string => resolve(process.env.INIT_CWD ?? '.', path);

function describeCode(): string {
  if (!existsSync(packagePath('.git'))) return CODE_VERSION;
  return `${CODE_VERSION} ${execFileSync('git', ['describe', '--always', '--dirty'], { cwd: packagePath(), encoding: 'utf8' }).trim()}`;
}

async function stage(
  product: string,
  large: string,
  {
    model = [],
    dataset = [],
    metric = [],
    plugin,
    benchmark,
    benchmarkLanguageModel: languageModel,
  }: Options,
): Promise<void> {
  const manifest: Manifest = {
    code: describeCode(),
    benchmark: benchmark ? { model: basename(benchmark), languageModel: basename(languageModel) } : null,
    modelFolders: {},
    uploads: [],
  };
  for (const given of dataset) await addDataset(product, given.replace(/(?<==).+/, fromCaller), manifest);
  for (const given of model) await addModel(large, given, manifest);
  for (const given of metric) await addMetric(large, given, manifest);
  if (benchmark) {
    await addDataset(product, 'vquanda', manifest).catch((error: unknown) => {
      throw new InvalidInputError(
        `${messageOf(error)}. Only the benchmark needs it, which --no-benchmark leaves out`,
      );
    });
    for (const [kind, name] of Object.entries({ model: benchmark, languageModel }))
      await writeOutline(await filesOf(name), join(product, 'outline', kind));
  }
  const folders = await portableFolders(plugin, console.error);
  await copy(folders.addon, join(product, 'runtime', basename(folders.addon)));
  if (folders.plugin) await copy(folders.plugin, join(large, 'runtime', basename(folders.plugin)));
  await addProduct(product);
  await writeFile(join(product, MANIFEST_FILE), JSON.stringify(manifest));
}

async function pack(options: Options): Promise<void> {
  const out = fromCaller(options.out);
  await mkdir(out, { recursive: true });
  const scratch = await mkdtemp(join(out, 'packing-'));
  try {
    const [product, large] = [join(scratch, 'product'), join(scratch, 'large')];
    await stage(product, large, options);
    console.error('compressing');
    for (const old of (await readdir(out)).filter(isPiece)) await rm(join(out, old));
    await writePieces(product, out, 'product');
    if (existsSync(large)) await writePieces(large, out, 'large');
  } finally {
    await rm(scratch, { recursive: true });
  }
  await copy(packagePath('kit', 'run.sh'), join(out, 'run.sh'));
  const sizes = await Promise.all(
    (await writeChecksums(out)).map(async (piece) => (await stat(join(out, piece))).size),
  );
  const megabytes = Math.ceil(sizes.reduce((sum, size) => sum + size) / 1e6);
  console.log(
    `${out} holds ${counted(sizes.length, 'piece')}, ${megabytes} MB in all. Copy its files to the node, and there: sh run.sh parity`,
  );
}

await new Command('npm run kit --')
  .description('Packs what a node with no network needs, in pieces of at most 50 MB.')
  .option('--out <folder>', 'where the pieces go', 'verbalab-kit')
  .option('--model <models...>', 'for sweeps, named as there')
  .option(
    '--dataset <datasets...>',
    'for sweeps: a built-in one, or NAME=FOLDER with files such as train.csv, validation.csv and test.csv',
  )
  .addOption(new Option('--metric <metrics...>', 'for sweeps: their models').choices(MODEL_METRIC_NAMES))
  .addOption(new Option('--plugin <kind>', 'for a node that has no JAX').choices(['cpu', 'cuda']))
  .option('--benchmark <model>', 'the model whose shapes the benchmark gets, with random weights', 't5-base')
  .option(
    '--benchmark-language-model <model>',
    'likewise, for its LoRA and prompting',
    'smollm2-135m-instruct',
  )
  .option('--no-benchmark', 'leave out those shapes and VQuAnDa')
  .action((options: Options) =>
    pack(options).catch((error: unknown) => {
      console.error(`error: ${messageOf(error)}`);
      process.exitCode = 1;
    }),
  )
  .parseAsync();
