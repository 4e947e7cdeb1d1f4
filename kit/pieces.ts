import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UnavailableError } from '../lib/platform/errors.ts';
import { hashFile } from '../lib/platform/file-hash.ts';

const PIECE_BYTES = 50e6;

/** The same files always give the same pieces, so those that have not changed need not be sent again. */
const TAR = 'tar -c --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner --mode=a+rX -C "$1" .';
const SPLIT = `split --bytes=${PIECE_BYTES} --numeric-suffixes --suffix-length=3 - "$2"`;

/** Most checkpoints hold 16 bits in each 4 bytes, which a coder finds if it knows a byte's place in its number. */
const XZ = {
  product: 'xz -T0',
  large: 'xz -T0 --block-size=16MiB --lzma2=preset=0,dict=4KiB,lc=0,lp=2,pb=2',
};

export async function writePieces(tree: string, folder: string, name: keyof typeof XZ): Promise<void> {
  const pipeline = [TAR, XZ[name], SPLIT].join(' | ');
  const args = ['-o', 'pipefail', '-c', pipeline, 'bash', tree, join(folder, `${name}.tar.xz.`)];
  const [code] = (await once(spawn('bash', args, { stdio: 'inherit' }), 'exit')) as [number];
  if (code !== 0)
    throw new UnavailableError('packing failed; it needs GNU tar, split and xz (apt install xz-utils)');
}

export const isPiece = (file: string): boolean => /^(product|large)\.tar(\.xz)?\.\d+$/.test(file);

/** As sha256sum reads them. Gives the pieces. */
export async function writeChecksums(folder: string): Promise<string[]> {
  const pieces = (await readdir(folder)).filter(isPiece).sort();
  let text = '';
  for (const piece of pieces)
    text += `${(await hashFile(join(folder, piece), 'sha256')).digest('hex')}  ${piece}\n`;
  await writeFile(join(folder, 'SHA256SUMS'), text);
  return pieces;
}
