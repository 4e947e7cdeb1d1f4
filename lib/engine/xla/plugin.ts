// Which PJRT plugin to load: the one that is named, else an installed JAX's, else the pinned one.
import { execFile } from 'node:child_process';
import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { messageOf, UnavailableError } from '../../platform/errors.ts';
import { pathVariable } from '../../platform/paths.ts';
import { addXlaFlag } from '../runtime/environment.ts';
import { checkGpuMeets, type Gpu } from '../runtime/gpus.ts';
import { install } from '../runtime/install.ts';
import type { Addon } from './addon.ts';
import { CUDA_NEEDS, cudaPluginFile, pinnedPlugin, type PluginKind } from './pins.ts';

/** A plugin lies two folders below the top of its wheel, beside the `nvidia` folder that it loads libraries from. */
const wheelRoot = (plugin: string): string => resolve(dirname(plugin), '..', '..');

export function namedPlugin(): string | undefined {
  const named = pathVariable('VERBALAB_PJRT_PLUGIN');
  if (!named) return undefined;
  if (statSync(named, { throwIfNoEntry: false })?.isFile()) return realpathSync(named);
  throw new UnavailableError(`VERBALAB_PJRT_PLUGIN is ${named}, which is no file; it names a plugin's .so`);
}

/** In the packages of the `python3` on the PATH, which is only asked where they are. */
export async function jaxPlugin(): Promise<string | undefined> {
  const script = 'import sys; print(*sys.path[1:], sep="\\n")';
  const { stdout } = await promisify(execFile)('python3', ['-c', script], { timeout: 20_000 }).catch(() => ({
    stdout: '',
  }));
  const folders = stdout.split('\n').filter(Boolean);
  return folders
    .flatMap((folder) => [13, 12].map((cuda) => join(folder, cudaPluginFile(cuda))))
    .find((path) => existsSync(path));
}

export async function installedPlugin(kind: PluginKind, report: (message: string) => void): Promise<string> {
  const pinned = pinnedPlugin(kind);
  return join(await install(pinned, report), pinned.file);
}

export async function findPlugin(gpu: Gpu | null, report: (message: string) => void): Promise<string> {
  const found = namedPlugin() ?? (gpu && (await jaxPlugin()));
  if (found) return found;
  if (gpu) checkGpuMeets(gpu, CUDA_NEEDS, "XLA's pinned plugin"); // before the long download
  return installedPlugin(gpu ? 'cuda' : 'cpu', report);
}

/** Its wheel's name and version, or else its file's name. */
function releaseOf(plugin: string): string {
  const wheelName = basename(dirname(plugin)).replace(/^xla_(cuda\d+)$/, 'jax_$1_pjrt');
  const record = readdirSync(wheelRoot(plugin)).find(
    (name) => name.startsWith(`${wheelName}-`) && name.endsWith('.dist-info'),
  );
  return record
    ? `${wheelName.replaceAll('_', '-')} ${record.slice(wheelName.length + 1, -'.dist-info'.length)}`
    : basename(plugin);
}

/** Gives its name and version. */
export function openPlugin(addon: Addon, plugin: string): string {
  // Or a toolkit of the host's would be found first, which may be too old for the card.
  const toolkit = ['cu13', 'cuda_nvcc']
    .map((name) => join(wheelRoot(plugin), 'nvidia', name))
    .find((folder) => existsSync(join(folder, 'bin', 'ptxas')));
  if (toolkit) addXlaFlag('xla_gpu_cuda_data_dir', toolkit);
  try {
    return `${releaseOf(plugin)}, PJRT ${addon.open(plugin).join('.')}`;
  } catch (error) {
    throw new UnavailableError(`the plugin ${plugin} does not load: ${messageOf(error)}`);
  }
}
