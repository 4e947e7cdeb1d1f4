import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, UnavailableError } from '../../platform/errors.ts';
import type { Backend, BackendOptions } from '../backend.ts';
import type { DeviceKind } from '../runtime/engines.ts';
import { describeCpu } from '../runtime/environment.ts';
import type { Gpu } from '../runtime/gpus.ts';
import { install } from '../runtime/install.ts';
import { type Addon, addonInstallation, loadAddon } from './addon.ts';
import { Executables } from './executables.ts';
import { findPlugin, installedPlugin, openPlugin } from './plugin.ts';
import { type Device, XlaSession } from './session.ts';

/** The rest of a slot's share is for CUDA itself and the kernels' code. */
const SHARE_FOR_TENSORS = 0.92;

/** A CPU's executables use every instruction that it has. */
function instructionSets(): string {
  return existsSync('/proc/cpuinfo')
    ? (/^flags.*/m.exec(readFileSync('/proc/cpuinfo', 'utf8'))?.[0] ?? '')
    : '';
}

function connect(addon: Addon, plugin: string, gpu: Gpu | null, memoryBytes: number): string[] {
  const wanted = gpu ? `the ${gpu.name}` : 'the CPU';
  let found: ReturnType<Addon['connect']>;
  try {
    found = addon.connect(gpu ? { preallocate: false, memory_fraction: memoryBytes / gpu.totalBytes } : {});
  } catch (error) {
    throw new UnavailableError(`XLA cannot use ${wanted} through ${plugin}: ${messageOf(error)}`);
  }
  if ((found[0] === 'cpu') !== !gpu)
    throw new UnavailableError(`${plugin} is a plugin for ${found[0]}, and not for ${wanted}`);
  return found;
}

async function load(gpu: Gpu | null, options: BackendOptions): Promise<Backend> {
  const plugin = await findPlugin(gpu, options.report);
  const addon = await loadAddon(options.report);
  const release = openPlugin(addon, plugin);
  const offered = options.memoryBytes ?? Infinity;
  const memoryBytes = gpu ? SHARE_FOR_TENSORS * Math.min(offered, gpu.totalBytes) : offered;
  const platform = connect(addon, plugin, gpu, memoryBytes);
  const hardware = gpu
    ? `${gpu.name} ${gpu.totalBytes} ${gpu.driver}`
    : `${describeCpu()} ${instructionSets()}`;
  const flags = (process.env.XLA_FLAGS ?? '').replace(/--xla_gpu_cuda_data_dir="[^"]*"/, '').trim();
  const executables = new Executables(
    addon,
    [release, String(statSync(plugin).size), ...platform, hardware, flags],
    options,
  );

  let live = 0;
  const counted = <Made>(handle: Made): Made => (live++, handle);
  const device: Device = {
    ...addon,
    memoryBytes,
    compile: ({ text }) => counted(executables.get(text)),
    upload: (...args) => counted(addon.upload(...args)),
    execute: (...args) => addon.execute(...args).map(counted),
    free(handle) {
      live--;
      addon.free(handle);
    },
  };
  return {
    engine: `xla (${release})`,
    device: gpu ? `cuda ${gpu.name}` : describeCpu(),
    location: plugin,
    onGpu: gpu !== null,
    compiles: true,
    open: () => new XlaSession(device),
    liveTensors: () => live,
    peakDeviceBytes: () => (gpu ? addon.peakBytes() : null),
  };
}

export const engine = {
  load,
  async install(kind: DeviceKind, report: BackendOptions['report']): Promise<string> {
    const addon = addonInstallation();
    const folder = await install(addon, report);
    await installedPlugin(kind === 'gpu' ? 'cuda' : 'cpu', report);
    return join(folder, addon.file);
  },
};
