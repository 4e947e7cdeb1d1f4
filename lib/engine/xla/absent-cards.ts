// Compiles for a card that is not there, with the real CUDA plugin. Nothing runs: every result reads as zeros.
import type { Backend } from '../backend.ts';
import { addXlaFlag } from '../runtime/environment.ts';
import { field, messagesAt, textField } from '../runtime/protobuf.ts';
import { type DeviceBuffer, type Executable, loadAddon } from './addon.ts';
import { installedPlugin, namedPlugin, openPlugin } from './plugin.ts';
import { type Device, XlaSession } from './session.ts';

/** Of the SXM models with 80 GB or more. The figures are those of openxla/xla, in xla/backends/gpu/target_config/specs. */
const CARDS = {
  A100: {
    major: 8,
    cores: 108,
    fpus: 64,
    gigahertz: 1.41,
    sharedBytes: 167_936,
    cacheBytes: 41_943_040,
    bytes: 85_100_068_864,
    bandwidth: 2_039_040e6,
  },
  H100: {
    major: 9,
    cores: 132,
    fpus: 128,
    gigahertz: 1.98,
    sharedBytes: 233_472,
    cacheBytes: 52_428_800,
    bytes: 84_942_979_072,
    bandwidth: 3_352_320e6,
  },
  B200: {
    major: 10,
    cores: 148,
    fpus: 128,
    gigahertz: 1.965,
    sharedBytes: 233_472,
    cacheBytes: 132_644_864,
    bytes: 191_514_411_008,
    bandwidth: 7_672_320e6,
  },
};

export type CardName = keyof typeof CARDS;

export const CARD_NAMES = Object.keys(CARDS) as CardName[];

export interface CompiledProgram {
  /** The launches of one call. */
  kernels: number;
  /** Of the variables that it reads, and what it takes besides. */
  heldBytes: number;
  workingBytes: number;
  seconds: number;
}

/** A `GpuTargetConfigProto`, as text. */
function targetConfig(name: CardName): string {
  const card = CARDS[name];
  const limits = {
    core_count: card.cores,
    fpus_per_core: card.fpus,
    clock_rate_ghz: card.gigahertz,
    device_memory_size: card.bytes,
    memory_bandwidth: card.bandwidth,
    l2_cache_size: card.cacheBytes,
    shared_memory_per_core: card.sharedBytes,
    shared_memory_per_block_optin: card.sharedBytes - 1024,
    shared_memory_per_block: 48 * 1024,
    registers_per_core_limit: 2 ** 16,
    registers_per_block_limit: 2 ** 16,
    threads_per_warp: 32,
    threads_per_block_limit: 1024,
    threads_per_core_limit: 2048,
    block_dim_limit_x: 2 ** 31 - 1,
    block_dim_limit_y: 2 ** 16 - 1,
    block_dim_limit_z: 2 ** 16 - 1,
  };
  const fields = Object.entries(limits).map(([key, value]) => `${key}: ${value}`);
  const capability = `major: ${card.major} feature_extension: ${card.major >= 9 ? 'ACCELERATED_FEATURES' : 'NONE'}`;
  return `platform_name: "CUDA" device_description_str: "${name}" gpu_device_info { ${fields.join(' ')} cuda_compute_capability { ${capability} } }`;
}

const NO_LAUNCH = new Set(['parameter', 'constant', 'bitcast', 'tuple', 'get-tuple-element']);

function kernelsOf(optimized: Uint8Array): number {
  const [module] = messagesAt(optimized, [1]);
  // HloModuleProto: computations are 3 and the entry's name is 2. A computation's name is 1 and its instructions are 2.
  const entry = messagesAt(module!, [3]).find(
    (computation) => textField(computation, 1) === textField(module!, 2),
  )!;
  return field(entry, 2).filter((instruction) => !NO_LAUNCH.has(textField(instruction as Uint8Array, 2)))
    .length;
}

/** Gives a backend for each card that is asked of it. */
export async function absentCards(
  report: (message: string) => void,
): Promise<(card: CardName, onCompiled: (program: CompiledProgram) => void) => Backend> {
  const plugin = namedPlugin() ?? (await installedPlugin('cuda-compiler', report));
  const addon = await loadAddon(report);
  // Timing kernels needs a card.
  addXlaFlag('xla_gpu_autotune_level', '0');
  const release = openPlugin(addon, plugin);
  const nothing = {} as DeviceBuffer;
  return (card, onCompiled) => {
    const programs = new Map<Executable, { outputs: number; workingBytes: number }>();
    const device: Device = {
      memoryBytes: CARDS[card].bytes,
      compile({ text, heldBytes, fetched, written }) {
        const started = performance.now();
        const executable = addon.compileFor(text, { topology: '1x1x1', target_config: targetConfig(card) });
        const workingBytes = addon.workingBytes(executable);
        programs.set(executable, { outputs: fetched.length + written.length, workingBytes });
        onCompiled({
          seconds: (performance.now() - started) / 1000,
          kernels: kernelsOf(addon.optimizedProgram(executable)),
          heldBytes,
          workingBytes,
        });
        addon.free(executable);
        return executable;
      },
      workingBytes: (executable) => programs.get(executable)!.workingBytes,
      execute: (executable) => Array<DeviceBuffer>(programs.get(executable)!.outputs).fill(nothing),
      upload: () => nothing,
      download: () => {},
      free: () => {},
    };
    return {
      engine: `xla (${release})`,
      device: `cuda ${card}`,
      location: plugin,
      onGpu: true,
      compiles: true,
      open: () => new XlaSession(device),
      liveTensors: () => 0,
      peakDeviceBytes: () => null,
    };
  };
}
