import { isDeepStrictEqual } from 'node:util';
import type { Command } from 'commander';
import { allItems, type DatasetHistoryEntry, type DatasetRestoration } from '../../../lib/client/index.ts';
import { SPLITS } from '../../../lib/domain/dataset.ts';
import { counted } from '../../../lib/platform/numbers.ts';
import type { Upload } from '../../../lib/protocol/datasets.ts';
import { clientCommand, connected, type ServerOptions } from '../connection.ts';
import { columns, printEither } from '../output.ts';

const SHOWN_HASH_DIGITS = 6;

/** A command that can be pasted into a shell, whatever the name holds. */
function undoing(name: string, version: string): string {
  const word = /^[\w.-]+$/.test(name) ? name : `'${name.replaceAll("'", `'\\''`)}'`;
  return `To undo this: verbalab datasets restore ${name.startsWith('-') ? '-- ' : ''}${word} ${version}`;
}

/** Goes on from the sentence that says what an upload stored. */
export function describeReplacement(name: string, { replaced, replacedColumns }: Upload): string {
  if (replaced) return `, in place of ${counted(replaced.rows, 'row')}\n${undoing(name, replaced.version)}`;
  if (!replacedColumns) return '';
  const { names, entry } = replacedColumns;
  return `: the same rows, whose other columns were ${names.join(', ')}\n${undoing(name, entry)}`;
}

type StoredSplit = DatasetHistoryEntry['splits']['test'];

function sizeOf(split: StoredSplit): string {
  if (!split) return 'none';
  const others = split.columns ? ` and ${counted(split.columns.names.length, 'other column')}` : '';
  return counted(split.rows, 'row') + others;
}

/** A version alone restores its last entry, so an earlier one with other columns needs its id. */
function nameOfEntry(entry: DatasetHistoryEntry, later: DatasetHistoryEntry[]): string {
  const last = later.find(({ version }) => version === entry.version) ?? entry;
  return isDeepStrictEqual(last.splits, entry.splits) ? entry.version : entry.id;
}

function describeHistory(name: string, entries: DatasetHistoryEntry[]): string {
  if (entries.length === 0) return `${name} is built in, and never changes`;
  const rows = entries.map((entry) => [
    nameOfEntry(entry, entries),
    entry.createdAt,
    entry.author,
    entry.cause,
    ...SPLITS.map((split) => entry.splits[split]).map(
      (stored) => stored && `${sizeOf(stored)} (${stored.hash.slice(0, SHOWN_HASH_DIGITS)})`,
    ),
    entry.current ? 'current' : '',
  ]);
  return columns([['version', 'time', 'author', 'cause', ...SPLITS], ...rows]);
}

function describeRestoration(name: string, { restored, replaced }: DatasetRestoration): string {
  if (!replaced) return `${name} is at version ${restored.version} already`;
  const changes = SPLITS.filter(
    (split) => !isDeepStrictEqual(restored.splits[split], replaced.splits[split]),
  ).map(
    (split) => `${split}: ${sizeOf(restored.splits[split])}, in place of ${sizeOf(replaced.splits[split])}`,
  );
  return [
    `Restored version ${restored.version} of ${name}`,
    ...changes,
    undoing(name, nameOfEntry(replaced, [restored])),
  ].join('\n');
}

export function registerDatasetVersions(datasets: Command): void {
  clientCommand(
    datasets,
    'versions <name>',
    'list the versions of an uploaded dataset, the newest first; NAME@VERSION pins one in a sweep',
    'datasets versions mine',
  ).action(
    connected(async (client, name: string, options: ServerOptions) => {
      const entries = await allItems((page) => client.listDatasetVersions(name, page));
      printEither(options, entries, () => describeHistory(name, entries));
    }),
  );

  clientCommand(
    datasets,
    'restore <name> <version>',
    'bring back every split of an older version',
    'datasets restore mine 3f2a9c0d41be',
  ).action(
    connected(async (client, name: string, version: string, options: ServerOptions) => {
      const restoration = await client.restoreDatasetVersion(name, version);
      printEither(options, restoration, () => describeRestoration(name, restoration));
    }),
  );
}
