import { createRequire } from 'node:module';
import { availableParallelism, cpus } from 'node:os';
import { counted } from '../../system/counted.ts';
import { messageOf, UnavailableError } from '../../system/errors.ts';
import { listGpus } from './gpus.ts';
import { installRuntime, runtimeFolder } from './install.ts';

/** The native half of `@tensorflow/tfjs-node-gpu`. Tensors and sessions are known by their ids. */
export interface Binding {
  readonly TF_Version: string;
  isUsingGpuDevice(): boolean;
  createTensor(shape: readonly number[], type: number, data: Float32Array | Int32Array): number;
  tensorDataSync(tensor: number): Float32Array | Int32Array;
  deleteTensor(tensor: number): void;
  getNumOfTensors(): number;
  loadSavedModel(folder: string, tags: string): number;
  runSavedModel(session: number, feeds: number[], inputs: string, outputs: string): { id: number }[];
  deleteSavedModel(session: number): void;
}

export interface Runtime {
  binding: Binding;
  /** `cpu` or `cuda`, and then what else a run's last bits depend on. */
  device: string;
  folder: string;
}

export type DeviceChoice = 'auto' | 'cpu' | 'gpu';

let loaded: Promise<Runtime> | undefined;

function describeCpu(): string {
  const threads = Number(process.env.TF_NUM_INTRAOP_THREADS) || availableParallelism();
  return `cpu ${cpus()[0]?.model.trim() ?? process.arch}, ${counted(threads, 'thread')}`;
}

async function load(choice: DeviceChoice, report: (message: string) => void): Promise<Runtime> {
  const gpu = choice === 'cpu' ? undefined : (await listGpus())[0]?.name;
  if (choice === 'gpu' && !gpu) {
    throw new UnavailableError(
      'a GPU was asked for, but nvidia-smi shows none; check the driver and CUDA_VISIBLE_DEVICES',
    );
  }
  const kind = gpu ? 'cuda' : 'cpu';
  const bindingFile = await installRuntime(kind, report);
  const folder = runtimeFolder(kind);
  let binding: Binding;
  try {
    binding = createRequire(import.meta.url)(bindingFile) as Binding;
  } catch (error) {
    throw new UnavailableError(
      `TensorFlow does not load: ${messageOf(error)}. Delete ${folder} to set it up anew`,
    );
  }
  // TensorFlow itself only warns, and then trains on the CPU many times slower.
  if (gpu && !binding.isUsingGpuDevice()) {
    throw new UnavailableError(
      `TensorFlow cannot use the ${gpu}: it needs an NVIDIA driver for CUDA 12 (525 or newer). ` +
        'TF_CPP_MIN_LOG_LEVEL=0 shows its reason, and an empty CUDA_VISIBLE_DEVICES chooses the CPU',
    );
  }
  return { binding, device: gpu ? `cuda ${gpu}` : describeCpu(), folder };
}

/** Sets TensorFlow up if need be, and loads it. A process holds one copy, so the first call picks the device. */
export function loadRuntime(choice: DeviceChoice, report: (message: string) => void): Promise<Runtime> {
  return (loaded ??= load(choice, report));
}
