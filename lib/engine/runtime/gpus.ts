import { execFile } from 'node:child_process';
import { totalmem } from 'node:os';
import { promisify } from 'node:util';

export interface Gpu {
  /** For `CUDA_VISIBLE_DEVICES`. */
  id: string;
  name: string;
  totalBytes: number;
  freeBytes: number;
}

/** A card that shares the host's memory, or is cut into slices, reports no number. */
const bytesOf = (mebibytes = ''): number =>
  /^\d+$/.test(mebibytes) ? Number(mebibytes) * 2 ** 20 : totalmem();

/** The cards that this process may use, in CUDA's order; none without a driver. */
export async function listGpus(): Promise<Gpu[]> {
  const query = ['--query-gpu=index,uuid,name,memory.total,memory.free', '--format=csv,noheader,nounits'];
  const { stdout } = await promisify(execFile)('nvidia-smi', query, { timeout: 20_000 }).catch(() => ({
    stdout: '',
  }));
  const cards = stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => {
      const [index, id = '', name = '', total, free] = line.trim().split(', ');
      return { index, gpu: { id, name, totalBytes: bytesOf(total), freeBytes: bytesOf(free) } };
    });
  const visible = process.env.CUDA_VISIBLE_DEVICES;
  if (visible === undefined) return cards.map(({ gpu }) => gpu);
  return visible.split(',').flatMap((entry) => {
    // An entry is an index, the start of a card's UUID, or a slice of a card, which this query does not list.
    const id = entry.trim();
    if (id.startsWith('MIG-')) return cards.slice(0, 1).map(({ gpu }) => ({ ...gpu, id }));
    return (
      cards.find(({ index, gpu }) => id === index || (id.startsWith('GPU-') && gpu.id.startsWith(id)))?.gpu ??
      []
    );
  });
}
