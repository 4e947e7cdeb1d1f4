// Where the lines of `verbalize --file` go.
import { createReadStream, existsSync } from 'node:fs';
import { appendFile, rename, truncate, writeFile } from 'node:fs/promises';
import { withDownloadLock } from '../../../lib/platform/download-lock.ts';
import { note, printable } from '../output.ts';

export interface Sink {
  /** The rows that an earlier run has written. */
  done: number;
  /** False once nobody reads on. */
  write(lines: string): Promise<boolean>;
  /** What to tell someone whose run stops early. */
  advice: string;
}

/** Gives true where `fill` wrote every row. */
export type Fill = (sink: Sink) => Promise<boolean>;

export function toStandardOutput(header: string, fill: Fill): Promise<boolean> {
  const { stdout } = process;
  return fill({
    done: 0,
    advice: 'with --output, a run can go on where it stopped',
    write(lines) {
      const text = header + lines;
      header = '';
      return new Promise((resolve) =>
        stdout.write(stdout.isTTY ? printable(text.replaceAll('\r\n', '\n')) : text, (error) =>
          resolve(!error),
        ),
      );
    },
  });
}

/** Cuts off a line that was left half written. */
async function keepWholeLines(file: string): Promise<number> {
  let [lines, end, offset] = [0, 0, 0];
  for await (const chunk of createReadStream(file) as AsyncIterable<Buffer>) {
    for (let at = chunk.indexOf('\n'); at >= 0; at = chunk.indexOf('\n', at + 1))
      [lines, end] = [lines + 1, offset + at + 1];
    offset += chunk.length;
  }
  await truncate(file, end);
  return lines;
}

/** The file gets its name only once it is whole. Until then `job` is in its name, so that only the same job goes on. */
export function toFile(file: string, job: string, header: string, fill: Fill): Promise<boolean> {
  const partial = `${file}.${job}.partial`;
  const onWait = (): void => note(`waiting for another process, which is writing ${file}`);
  return withDownloadLock(partial, onWait, async () => {
    const lines = existsSync(partial) ? await keepWholeLines(partial) : 0;
    if (lines === 0) await writeFile(partial, header);
    const isWhole = await fill({
      done: Math.max(0, header ? lines - 1 : lines),
      advice: `they are in ${partial}, and the same command goes on from there`,
      write: (text) => appendFile(partial, text).then(() => true),
    });
    if (isWhole) await rename(partial, file);
    return isWhole;
  });
}
