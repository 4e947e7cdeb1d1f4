import { constants } from 'node:fs';
import { open, rename, rm, stat, symlink } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { withDownloadLock } from '../../../platform/download-lock.ts';
import { UnavailableError } from '../../../platform/errors.ts';
import { hashFile } from '../../../platform/file-hash.ts';
import { pause } from '../../../platform/timing.ts';
import {
  absenceOf,
  cachedFile,
  isReadable,
  knownCommits,
  rememberCommit,
  replaceFile,
  writeToCache,
} from './cache.ts';
import {
  describeFile,
  type HubFile,
  lostConnection,
  type Repository,
  request,
  UnreachableError,
} from './client.ts';

const TRIES_WITHOUT_PROGRESS = 3;
const REPORT_MILLISECONDS = 3000;

const sizeOf = (path: string): Promise<number> =>
  stat(path).then(
    ({ size }) => size,
    () => 0,
  );
const megabytes = (bytes: number): number => Math.round(bytes / 1e6);

async function* chunksOf(id: string, { body }: Response): AsyncGenerator<Uint8Array> {
  try {
    yield* body ?? [];
  } catch (error) {
    throw lostConnection(id, error);
  }
}

/** Every byte is written at its own position, so a frozen process that wakes and goes on spoils nothing. */
async function fetchRest(repository: Repository, url: string, partial: string, name: string): Promise<void> {
  const { id, report } = repository;
  const file = await open(partial, constants.O_WRONLY | constants.O_CREAT);
  let timer: NodeJS.Timeout | undefined;
  try {
    const fromByte = (await file.stat()).size;
    const response = await request(repository, url, { fromByte });
    if (response.status === 416) return; // nothing is left
    if (!response.ok) throw new UnreachableError(id, `HTTP ${response.status}`);
    let position = response.status === 206 ? fromByte : 0;
    const length = Number(response.headers.get('content-length'));
    const total = length ? ` of ${megabytes(position + length)}` : '';
    timer = setInterval(
      () => report?.(`downloading ${id}: ${name}, ${megabytes(position)}${total} MB`),
      REPORT_MILLISECONDS,
    );
    for await (const chunk of chunksOf(id, response)) {
      for (let done = 0; done < chunk.length;) {
        const { bytesWritten } = await file.write(chunk, done, chunk.length - done, position);
        done += bytesWritten;
        position += bytesWritten;
      }
    }
  } finally {
    clearInterval(timer);
    await file.close();
  }
}

async function hasContent(path: string, etag: string): Promise<boolean> {
  const hash =
    etag.length === 64 ? hashFile(path, 'sha256') : hashFile(path, 'sha1', `blob ${await sizeOf(path)}\0`);
  return (await hash).digest('hex') === etag;
}

/** Goes on where a lost connection or a killed process has left off. */
async function download(
  repository: Repository,
  { url, etag }: HubFile,
  blob: string,
  name: string,
): Promise<void> {
  const { id, report } = repository;
  const partial = `${blob}.partial`;
  let furthest = 0;
  for (let fruitless = 0; ;) {
    const start = await sizeOf(partial);
    report?.(`downloading ${id}: ${name}${start ? `, from ${megabytes(start)} MB on` : ''}`);
    try {
      await fetchRest(repository, url, partial, name);
      if (await hasContent(partial, etag)) return await rename(partial, blob);
      await rm(partial);
      if (start === 0) throw new UnavailableError(`a file of ${id} arrived damaged; try again`);
    } catch (error) {
      if (isReadable(blob)) return; // another process took this one for dead, and has finished
      if (!(error instanceof UnreachableError && error.passing)) throw error;
      const size = await sizeOf(partial);
      fruitless = size > furthest ? 0 : fruitless + 1;
      furthest = Math.max(furthest, size);
      if (fruitless === TRIES_WITHOUT_PROGRESS) throw error;
      await pause(500 * fruitless);
    }
  }
}

/** The file's path in the cache, after downloading it if need be; null when the repository has none. */
export async function fetchFile(
  repository: Repository,
  commit: string,
  file: string,
): Promise<string | null> {
  const { id, report } = repository;
  const cached = cachedFile(id, commit, file);
  if (cached) return cached;
  const absence = absenceOf(commit, file);
  const described = await describeFile(repository, commit, file).catch(async (error: unknown) => {
    if (error instanceof UnavailableError && (await knownCommits(id, absence)).length > 0) return null;
    throw error;
  });
  if (!described) {
    await rememberCommit(id, absence, commit);
    return null;
  }
  return writeToCache(id, async (folder) => {
    const blob = join(folder, 'blobs', described.etag);
    await withDownloadLock(
      blob,
      () => report?.(`waiting for another process, which is downloading ${id}`),
      async () => {
        if (!isReadable(blob)) await download(repository, described, blob, file);
      },
    );
    const path = join(folder, 'snapshots', commit, file);
    await replaceFile(path, (temporary) => symlink(relative(dirname(path), blob), temporary));
    return path;
  });
}
