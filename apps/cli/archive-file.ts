// An archive on disk. Under a name that ends in .br it is packed with Brotli, whose window reaches from one result's
// questions and references to the next one's. The API takes and gives only gzip.
import { createWriteStream } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { extname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { constants, createBrotliCompress, createBrotliDecompress, createGunzip } from 'node:zlib';
import { InvalidInputError, messageOf } from '../../lib/platform/errors.ts';
import { openInput } from './input.ts';
import { saveResponse } from './save.ts';

/** A higher quality saves a tenth more, in five times the time. */
const BROTLI = {
  [constants.BROTLI_PARAM_QUALITY]: 9,
  [constants.BROTLI_PARAM_LGWIN]: constants.BROTLI_MAX_WINDOW_BITS,
};

const isBrotli = (file: string): boolean => extname(file).toLowerCase() === '.br';

export function saveArchive(response: Response, file: string): Promise<void> {
  const recoders = isBrotli(file) ? [createGunzip(), createBrotliCompress({ params: BROTLI })] : [];
  return saveResponse(response, file, { recoders });
}

export async function withArchive<Result>(
  file: string,
  use: (archive: Blob) => Promise<Result>,
): Promise<Result> {
  const packed = await openInput(file);
  if (!isBrotli(file)) return use(packed);
  const scratch = await mkdtemp(join(tmpdir(), 'verbalab-archive-'));
  try {
    const plain = join(scratch, 'archive');
    await pipeline(packed.stream(), createBrotliDecompress(), createWriteStream(plain)).catch(
      (error: unknown) => {
        throw new InvalidInputError(`cannot unpack ${file} as Brotli: ${messageOf(error)}`);
      },
    );
    return await use(await openInput(plain));
  } finally {
    await rm(scratch, { recursive: true });
  }
}
