import { availableParallelism, freemem, totalmem } from 'node:os';
import type { SlotInfo } from '../../lib/domain/attempt.ts';
import { type EngineName, enginesFor } from '../../lib/engine/runtime/engines.ts';
import { trainerEnvironment, type TrainerNeeds } from '../../lib/engine/runtime/environment.ts';
import { listGpus } from '../../lib/engine/runtime/gpus.ts';
import { InvalidInputError, messageOf, UnavailableError } from '../../lib/platform/errors.ts';
import type { WorkerSettings } from './settings.ts';
import { startLoneTrainer } from './trainer-process.ts';

/** Room for one trainer on one device. */
export interface Slot {
  index: number;
  /** Null on the CPU. */
  gpuId: string | null;
  name: string;
  engine: EngineName;
  memoryBytes: number;
  threads: number | undefined;
  /** The one whose jobs it takes, where it is no device's. */
  endpoint?: string;
}

type Device = Pick<Slot, 'gpuId' | 'name' | 'memoryBytes'>;

/** Straight to the terminal, where a command that runs a worker of its own shows no log. */
const say = (line: string): void => console.error(line);

function cpu(): Device {
  const memoryBytes = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return { gpuId: null, name: 'cpu', memoryBytes };
}

async function chooseDevices(wanted: WorkerSettings['gpus']): Promise<Device[]> {
  const gpus = wanted === 'none' ? [] : await listGpus(wanted === 'auto' ? say : undefined);
  if (wanted === 'none' || (wanted === 'auto' && gpus.length === 0)) return [cpu()];
  if (gpus.length === 0) {
    throw new InvalidInputError(
      '--gpus asks for a GPU, and nvidia-smi shows none; `verbalab doctor` says why',
    );
  }
  return (Array.isArray(wanted) ? wanted : [...gpus.keys()]).map((place) => {
    const gpu = gpus[place];
    if (!gpu)
      throw new InvalidInputError(`--gpus names GPU ${place}, and the last one here is ${gpus.length - 1}`);
    return { gpuId: gpu.id, name: `cuda:${place} ${gpu.name}`, memoryBytes: gpu.totalBytes };
  });
}

/** A card that the driver shows may still be of no use to an engine, and every job on it would fail. */
async function engineFor({ gpuId, name }: Device, settings: WorkerSettings): Promise<EngineName> {
  if (gpuId === null) return enginesFor(settings.engine, 'cpu')[0];
  const engines = enginesFor(settings.engine, 'gpu');
  const causes: string[] = [];
  for (const [at, engine] of engines.entries()) {
    const environment = environmentFor(gpuId, { engine, threads: settings.threads });
    const trainer = startLoneTrainer(settings, environment, { onLog: say, onOutput: () => {} });
    try {
      await trainer.calls.checkGpu(engine);
      return engine;
    } catch (error) {
      causes.push(`${engine}: ${messageOf(error)}`);
      if (engines[at + 1]) say(`warning: ${name} fails with ${causes.at(-1)}. Trying ${engines[at + 1]}`);
    } finally {
      await trainer.kill();
    }
  }
  throw new UnavailableError(
    `${name} cannot be used with ${causes.join('; nor with ')}. With --gpus none the worker uses the CPU`,
  );
}

/** Runs a small training on each card first. */
export async function findSlots(settings: WorkerSettings): Promise<Slot[]> {
  const { slotsPerDevice, threads, memoryBytes } = settings;
  if (slotsPerDevice === 0) return [];
  const places: (Device & Pick<Slot, 'engine'>)[] = [];
  for (const device of await chooseDevices(settings.gpus)) {
    const engine = await engineFor(device, settings);
    places.push(...Array.from({ length: slotsPerDevice }, () => ({ ...device, engine })));
  }
  const shareOfCores =
    places.length > 1 ? Math.max(1, Math.floor(availableParallelism() / places.length)) : undefined;
  return places.map((device, index) => ({
    ...device,
    index,
    memoryBytes: Math.min(memoryBytes, device.memoryBytes / slotsPerDevice),
    threads: threads ?? shareOfCores,
  }));
}

/** With the memory that is free at this moment. Throws where the driver does not say. */
export async function describeSlots(slots: readonly Slot[]): Promise<SlotInfo[]> {
  const gpus = slots.some(({ gpuId }) => gpuId !== null) ? await listGpus() : [];
  // Only Linux counts the caches that it would give up as free.
  const freeOnHost = process.platform === 'linux' ? freemem() : Infinity;
  return slots.map(({ gpuId, name, memoryBytes }) => {
    const free = gpuId === null ? freeOnHost : (gpus.find(({ id }) => id === gpuId)?.freeBytes ?? 0);
    return { device: name, memoryBytes, freeBytes: Math.min(memoryBytes, free) };
  });
}

export function environmentFor(gpuId: string | null, needs: TrainerNeeds): NodeJS.ProcessEnv {
  return { ...trainerEnvironment(needs), CUDA_VISIBLE_DEVICES: gpuId ?? '' };
}
