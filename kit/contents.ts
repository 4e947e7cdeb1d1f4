// What goes into a kit: a small `product` tree, and a `large` one with the weights and the plugin that were asked for.
import { existsSync } from 'node:fs';
import { cp, mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, extname, isAbsolute, join, relative, resolve } from 'node:path';
import { BUILTIN_NAMES, BUILTINS, isBuiltin } from '../lib/datasets/builtin.ts';
import { fetchPinned } from '../lib/datasets/download.ts';
import { DATASET_LIMITS } from '../lib/datasets/readers/limits.ts';
import { unpacked } from '../lib/datasets/readers/parquet.ts';
import { readDataset } from '../lib/datasets/readers/read.ts';
import { splitStatistics } from '../lib/datasets/statistics.ts';
import { checkUsable } from '../lib/datasets/usable.ts';
import { SPLITS } from '../lib/domain/dataset.ts';
import { settingsOf } from '../lib/domain/spec.ts';
import type { ModelMetricName } from '../lib/metrics/model-metrics.ts';
import {
  CHAT_FILES,
  folderFiles,
  hubFiles,
  modelFileList,
  type ModelFiles,
  TOKENIZER_FILES,
} from '../lib/models/checkpoints/files.ts';
import { absenceOf, folderName } from '../lib/models/checkpoints/hub/cache.ts';
import { resolveRevision } from '../lib/models/checkpoints/hub/revision.ts';
import { CHECKPOINTS } from '../lib/models/families/akermi/open.ts';
import { familyFor } from '../lib/models/lookup.ts';
import { hubName, parseHubName } from '../lib/models/pretrained/names.ts';
import { SCORERS } from '../lib/models/scorers/registry.ts';
import { InvalidInputError, messageOf } from '../lib/platform/errors.ts';
import { packagePath } from '../lib/platform/paths.ts';
import type { Manifest } from './manifest.ts';

const OWN_FILES = [
  'package.json',
  'LICENSE',
  'dist/apps',
  'dist/bench',
  'dist/kit',
  'dist/lib',
  'prisma',
  'examples',
  'lib/metrics/wordnet',
  // An installation's folder is named for its source.
  'lib/engine/xla/native',
  'bench/peers',
  'test/oracle/reference.py',
  'test/fixtures/models',
];

/** Types, sources and maps; Prisma's compilers for other databases; and PGlite's extensions. */
const UNUSED =
  /\.([cm]?ts|map|pyc)$|(README|CHANGELOG|HISTORY)\.md$|query_compiler_(?!fast_bg\.postgresql\.(wasm-base64\.)?mjs)|pglite\/dist\/.*\.tar\.gz$/i;

export const copy = (from: string, to: string): Promise<void> =>
  cp(from, to, { recursive: true, dereference: true });

export async function addProduct(product: string): Promise<void> {
  const { packages } = JSON.parse(await readFile(packagePath('package-lock.json'), 'utf8')) as {
    packages: Record<string, { dev?: boolean; optional?: boolean; devOptional?: boolean }>;
  };
  const dependencies = Object.entries(packages).flatMap(([path, { dev, optional, devOptional }]) =>
    !path || dev || optional || devOptional ? [] : path,
  );
  for (const path of [...OWN_FILES, ...dependencies]) {
    // A nested package has an entry of its own.
    const filter = (file: string): boolean =>
      !UNUSED.test(file) && !relative(packagePath(path), file).includes('node_modules');
    await cp(packagePath(path), join(product, path), { recursive: true, dereference: true, filter });
  }
  await copy(process.execPath, join(product, 'node', 'node'));
  const licence = ['LICENSE', 'share/doc/nodejs/LICENSE']
    .map((file) => resolve(process.execPath, '..', '..', file))
    .find((file) => existsSync(file));
  if (licence) await copy(licence, join(product, 'node', 'LICENSE'));
}

async function addBuiltin(product: string, name: string): Promise<void> {
  if (!isBuiltin(name)) {
    throw new InvalidInputError(
      `--dataset takes one of ${BUILTIN_NAMES.join(', ')}, or NAME=FOLDER for your own, not ${JSON.stringify(name)}`,
    );
  }
  const { files, authorsCorrected } = BUILTINS[name];
  for (const file of Object.values({ ...files }).concat(Object.values({ ...authorsCorrected }))) {
    const path = join(product, 'data', file.path);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, await fetchPinned(file, { report: console.error }));
  }
}

/** `given` is a built-in name, or NAME=FOLDER. */
export async function addDataset(product: string, given: string, { uploads }: Manifest): Promise<void> {
  const [, name, folder] = /^([^=]+)=(.+)$/.exec(given) ?? [];
  if (!name) return addBuiltin(product, given);
  const files = await readdir(folder!).catch(() => []);
  const found = SPLITS.map((split) => ({
    split,
    matches: files.filter((file) => basename(file, extname(file)) === split),
  }));
  if (found.some(({ matches }) => matches.length > 1) || found.every(({ matches }) => matches.length === 0)) {
    throw new InvalidInputError(
      `${folder} must be a folder with one file for each split, such as train.csv, validation.csv and test.csv`,
    );
  }
  for (const {
    split,
    matches: [match],
  } of found) {
    if (!match) continue;
    const [path, file] = [join(folder!, match), String(uploads.length)];
    try {
      // Here, and not when the node's time runs.
      const { rows } = readDataset(await unpacked(await readFile(path), DATASET_LIMITS.bytes));
      checkUsable(split, rows, splitStatistics(rows));
    } catch (error) {
      throw new InvalidInputError(`${path}: ${messageOf(error)}`);
    }
    await copy(path, join(product, 'uploads', file));
    uploads.push({ name, split, file });
  }
}

export async function filesOf(model: string): Promise<ModelFiles> {
  if (isAbsolute(model)) return folderFiles(model);
  const { id, revision } = hubName(model);
  return hubFiles(id, (await resolveRevision({ id, report: console.error }, revision)).commit, console.error);
}

/** Gives the names of the files that a worker would ask for, and that the model lacks. */
async function copyModel(files: ModelFiles, folder: string): Promise<string[]> {
  const paths = new Set(await modelFileList(files));
  const absent: string[] = [];
  for (const name of [TOKENIZER_FILES[0]!, ...CHAT_FILES]) {
    const path = await files.fetch(name);
    if (path) paths.add(path);
    else absent.push(name);
  }
  for (const path of paths) await copy(path, join(folder, basename(path)));
  return absent;
}

/** The model that the metric has unless a sweep names another. */
export async function addMetric(large: string, metric: ModelMetricName, manifest: Manifest): Promise<void> {
  const { model, revision } = await SCORERS[metric].identify(settingsOf({}, ['added']), console.error);
  await addModel(large, revision ? `${model}@${revision}` : model, manifest);
}

/** A hub's model keeps its place in the cache, so that the node's results have the keys that they would have here. */
export async function addModel(large: string, model: string, manifest: Manifest): Promise<void> {
  const { modelFolders } = manifest;
  familyFor(model); // refuses an unknown name
  if (model === 'akermi') {
    for (const { id, commit } of Object.values(CHECKPOINTS))
      await addModel(large, `${id}@${commit}`, manifest);
  } else if (isAbsolute(model)) {
    const name = (modelFolders[model] = `${Object.keys(modelFolders).length}-${basename(model)}`);
    await copyModel(folderFiles(model), join(large, 'models', name));
  } else if (parseHubName(model)) {
    const { id, revision } = hubName(model);
    const { commit } = await resolveRevision({ id, report: console.error }, revision);
    const folder = join(large, 'hub', folderName(id));
    const absent = await copyModel(hubFiles(id, commit, console.error), join(folder, 'snapshots', commit));
    const names = [
      ...(commit === revision ? [] : [revision]),
      ...absent.map((file) => absenceOf(commit, file)),
    ];
    for (const name of names) {
      const reference = join(folder, 'refs', name);
      await mkdir(dirname(reference), { recursive: true });
      await writeFile(reference, commit);
    }
  }
}
