import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import {
  allItems,
  ApiError,
  type Client,
  type ImportedSweep,
  type Worker,
} from '../../../lib/client/index.ts';
import { describeProgress, describeTally } from '../../../lib/client/wording.ts';
import { InvalidInputError } from '../../../lib/platform/errors.ts';
import { gigabytes } from '../../../lib/platform/numbers.ts';
import { saveArchive, withArchive } from '../archive-file.ts';
import { clientCommand, patientFetch, withClient, type ServerOptions, connected } from '../connection.ts';
import { openInput } from '../input.ts';
import { columns, printEither } from '../output.ts';
import { sweepIdOf } from '../sweep-names.ts';

function describeWorkers(workers: Worker[]): string {
  const rows = workers.flatMap(({ id, host, draining, slots, endpoints }) =>
    [...slots, ...endpoints.map(({ model, running }) => ({ device: model, memoryBytes: null, running }))].map(
      ({ device, memoryBytes, running }) => [
        draining ? `${id} (draining)` : id,
        host,
        device,
        memoryBytes === null ? '' : gigabytes(memoryBytes),
        running ? `${running.experimentId} ${running.model} for ${running.owner}` : 'idle',
        running?.progress ? describeProgress(running.progress) : '',
      ],
    ),
  );
  return rows.length === 0
    ? 'No workers.'
    : columns([['id', 'host', 'device', 'memory', 'running'], ...rows]);
}

const DATASET_OUTCOMES = {
  registered: 'can now be used',
  present: 'was here already',
  taken:
    'is not registered: that name has other rows here. Only the imported sweep uses those of the archive',
};

function describeImport(sweep: ImportedSweep): string {
  const { id, name, datasets, merged, notes = [] } = sweep;
  return [
    merged
      ? `${id} (${name}) was here already, and has gained the ratings and scores that it lacked`
      : `Imported ${id} (${name}): ${describeTally(sweep)}`,
    ...notes,
    ...datasets.map((dataset) => `The dataset "${dataset.name}" ${DATASET_OUTCOMES[dataset.outcome]}.`),
  ].join('\n');
}

function importFile(client: Client, file: string): Promise<ImportedSweep> {
  return withArchive(file, (blob) => client.importSweep(blob)).catch((error: unknown) => {
    // The server does not know the file's name, and there may be several.
    throw error instanceof ApiError
      ? new ApiError({ ...error.problem, detail: `${file}: ${error.message}` })
      : error;
  });
}

export function registerWorkers(program: Command): void {
  const workers = program.command('workers').description('list the live workers, or drain one');

  clientCommand(workers, 'list', 'list the live workers and what each is doing', 'workers list').action(
    connected(async (client, options: ServerOptions) =>
      printEither(options, await allItems((page) => client.listWorkers(page)), describeWorkers),
    ),
  );

  clientCommand(
    workers,
    'drain <worker>',
    'let a worker finish what it runs, and then exit',
    'workers drain WORKER',
  ).action(async (id: string, options: ServerOptions) => {
    await withClient(options, (client) => client.drainWorker(id));
    printEither(options, { id, draining: true }, () => `${id} takes no more jobs`);
  });
}

export function registerArchive(program: Command): void {
  const archive = program.command('archive').description("move a sweep's results between stores as one file");

  clientCommand(
    archive,
    'export <sweep> <file>',
    'write the results of a sweep, without weights',
    'archive export SWEEP sweep.verbalab.gz',
    'archive export SWEEP smaller.verbalab.br',
  )
    .option('--force', 'replace a file that exists')
    .action(async (sweep: string, file: string, options: ServerOptions & { force?: boolean }) => {
      if (existsSync(file) && !options.force)
        throw new InvalidInputError(`${file} exists; name another file, or pass --force`);
      await withClient(options, async (client) => {
        const id = await sweepIdOf(client, sweep);
        await saveArchive(await client.exportSweep(id), file);
        printEither(options, { id, file }, () => `Wrote ${file}`);
      });
    });

  clientCommand(
    archive,
    'import <files...>',
    'store exported sweeps, one after another',
    'archive import sweep.verbalab.gz --server http://lab:7410',
  ).action(async (files: string[], options: ServerOptions) => {
    // A misspelt name is told before anything is stored.
    for (const file of files) await openInput(file);
    const importAll = async (client: Client): Promise<void> => {
      for (const file of files) printEither(options, await importFile(client, file), describeImport);
    };
    await withClient(options, importAll, patientFetch);
  });
}
