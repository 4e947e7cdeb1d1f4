import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Difference, Finding } from '../../../lib/evaluation/verify/check.ts';
import { readSafetensors } from '../../../lib/models/checkpoints/safetensors.ts';
import { hashFile } from '../../../lib/platform/file-hash.ts';
import type { WeightsFolder } from './evidence.ts';

/** The value that differs most, if any does among the tensors of the same name and size. */
async function widestGap(storedFile: string, foundFile: string): Promise<Difference[]> {
  const [stored, found] = await Promise.all([readSafetensors([storedFile]), readSafetensors([foundFile])]);
  let widest: Required<Difference> | undefined;
  let most = 0;
  for (const name of stored.names.filter((one) => String(stored.shape(one)) === String(found.shape(one)))) {
    const [before, after] = [stored.read(name), found.read(name)];
    for (let at = 0; at < before.length; at++) {
      const by = after[at]! - before[at]!;
      if (!(Math.abs(by) > most)) continue;
      most = Math.abs(by);
      widest = { field: `the widest gap, at ${name}[${at}]`, stored: before[at], found: after[at], by };
    }
  }
  return widest ? [widest] : [];
}

export async function compareWeights({ folder, files }: WeightsFolder, newFolder: string): Promise<Finding> {
  const written = await readdir(newFolder);
  const differences: Difference[] = [];
  for (const name of new Set([...files.map((file) => file.name), ...written])) {
    const stored = files.find((file) => file.name === name)?.sha256 ?? null;
    const found = written.includes(name)
      ? (await hashFile(join(newFolder, name), 'sha256')).digest('hex')
      : null;
    if (stored === found) continue;
    const hasTensors = stored && found && name.endsWith('.safetensors');
    const gap = hasTensors ? await widestGap(join(folder, name), join(newFolder, name)) : [];
    differences.push({ field: `the SHA-256 of ${name}`, stored, found }, ...gap);
  }
  return { what: 'weights', differences };
}
