import { createHash } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { extname } from 'node:path';
import type { Client } from '../../../lib/client/index.ts';
import { describeCut } from '../../../lib/client/wording.ts';
import { refuseFile } from '../../../lib/datasets/readers/examples.ts';
import { DATASET_LIMITS } from '../../../lib/datasets/readers/limits.ts';
import { unpacked } from '../../../lib/datasets/readers/parquet.ts';
import { type Question, readQuestions } from '../../../lib/datasets/readers/questions.ts';
import { DAMAGE_NOTE } from '../../../lib/domain/results.ts';
import type { Spec } from '../../../lib/domain/spec.ts';
import { InvalidInputError } from '../../../lib/platform/errors.ts';
import { counted, whole } from '../../../lib/platform/numbers.ts';
import { withClient } from '../connection.ts';
import { openDisplay } from '../display.ts';
import { EXIT, interruption } from '../exit.ts';
import { type ReadFlags, readInput, readOptionsOf } from '../input.ts';
import { withWorker, type WorkerOptions } from '../local-worker.ts';
import { note } from '../output.ts';
import { CSV, JSON_LINES, type LineFormat, recordOf } from './answer-lines.ts';
import { type Answered, answerRows } from './answer-rows.ts';
import { type Sink, toFile, toStandardOutput } from './answer-sink.ts';

export interface FileOptions extends WorkerOptions, ReadFlags {
  output?: string;
  force?: boolean;
}

interface Job {
  id: string;
  rows: Question[];
  format: LineFormat;
  signal: AbortSignal;
}

const ROWS_SHOWN = 5;

async function checkOutput({ output, force }: FileOptions): Promise<void> {
  const found = output === undefined ? null : await stat(output).catch(() => null);
  if (output === '' || (found && !found.isFile()))
    throw new InvalidInputError(`--output must name a regular file, and ${JSON.stringify(output)} is none`);
  if (found && !force) throw new InvalidInputError(`${output} exists; name another file, or pass --force`);
}

function formatFor({ output, json }: FileOptions): LineFormat {
  const ending = extname(output ?? '').toLowerCase();
  if (ending === '.jsonl' || (json && ending !== '.csv')) return JSON_LINES;
  if (!json && (output === undefined || ending === '.csv')) return CSV;
  throw new InvalidInputError('--output must end in .csv, or in .jsonl for one JSON object a line');
}

async function readRows(file: string, options: FileOptions): Promise<Question[]> {
  const bytes = await readInput(file, DATASET_LIMITS.bytes);
  try {
    const { rows, warnings } = readQuestions(
      await unpacked(bytes, DATASET_LIMITS.bytes),
      readOptionsOf(options),
    );
    for (const warning of warnings) note(`warning: ${warning}`);
    return rows;
  } catch (error) {
    return refuseFile(file, error);
  }
}

function keyOf({ id, rows, format }: Job): string {
  const hash = createHash('sha256').update(id + format.header);
  for (const row of rows) hash.update(JSON.stringify(row));
  return hash.digest('hex').slice(0, 8);
}

function flawsOf({ output, skipped }: Answered, spec: Spec): string[] {
  return [
    skipped !== null && `skipped: ${skipped}`,
    output?.stopReason === 'length' && `cut short: ${describeCut(spec)}`,
    output?.damaged === true && `damaged. ${DAMAGE_NOTE.slice(0, -1)}`,
  ].filter((flaw) => flaw !== false);
}

async function fill(
  client: Client,
  { id, rows, format, signal }: Job,
  spec: Spec,
  sink: Sink,
): Promise<boolean> {
  let { done } = sink;
  if (done > 0) note(`going on after row ${whole(done)}; the warnings below are of the later rows`);
  const display = openDisplay();
  const flawed = new Map<string, number[]>();
  const progress = (): string => `${whole(done)} of ${counted(rows.length, 'row')}`;
  const show = (): void =>
    display.show(id, { done, total: rows.length, label: 'verbalizing', detail: progress(), stage: '' });
  try {
    show();
    for await (const batch of answerRows(client, id, rows, {
      done,
      signal,
      say: (line) => display.say(line),
    })) {
      if (!(await sink.write(batch.map((it) => format.line(recordOf(it))).join('')))) break;
      done += batch.length;
      show();
      for (const answered of batch)
        for (const flaw of flawsOf(answered, spec))
          (flawed.get(flaw) ?? flawed.set(flaw, []).get(flaw)!).push(answered.row);
    }
    return done === rows.length;
  } finally {
    display.close();
    for (const [flaw, places] of flawed) {
      const shown = places.slice(0, ROWS_SHOWN).join(', ') + (places.length > ROWS_SHOWN ? ', …' : '');
      note(`warning: ${counted(places.length, 'row')} (${shown}) ${flaw}`);
    }
    if (done < rows.length) note(`stopped after ${progress()}; ${sink.advice}`);
  }
}

export async function verbalizeFile(id: string, file: string, options: FileOptions): Promise<void> {
  await checkOutput(options);
  const job = { id, format: formatFor(options), rows: await readRows(file, options), signal: interruption() };
  const [{ output }, { format, signal }] = [options, job];
  const work = async (client: Client): Promise<boolean> => {
    const { spec } = await client.getExperiment(id);
    const fillSink = (sink: Sink): Promise<boolean> =>
      withWorker(client, options, () => fill(client, job, spec, sink));
    return output
      ? toFile(output, keyOf(job), format.header, fillSink)
      : toStandardOutput(format.header, fillSink);
  };
  try {
    if (await withClient(options, work, (url, init) => fetch(url, { ...init, signal })))
      note(`Wrote ${counted(job.rows.length, 'row')}${output ? ` to ${output}` : ''}`);
  } catch (error) {
    if (!signal.aborted) throw error;
    process.exitCode = EXIT.interrupted;
  }
}
