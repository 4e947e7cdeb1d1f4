import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { DatasetHistoryEntry } from '../../../lib/client/index.ts';
import { pinned, SPLITS } from '../../../lib/domain/dataset.ts';
import { counted } from '../../../lib/platform/numbers.ts';
import { datasetPath } from '../data/address.ts';
import { moment } from '../data/format.ts';
import { api, queries } from '../data/session.ts';
import { Confirm } from '../parts/buttons.tsx';
import { Panel } from '../parts/layout.tsx';
import { Rows, type Column } from '../parts/rows.tsx';
import { Empty, Loaded, Warnings } from '../parts/states.tsx';
import { CountChanges, type CountChange } from '../uploads/counts.tsx';
import { useVersions } from './lookup.ts';

const SHOWN_HASH_DIGITS = 6;

interface RestoreProps {
  name: string;
  wanted: DatasetHistoryEntry;
  current: DatasetHistoryEntry;
  mayRestore: boolean;
}

function differences(now: DatasetHistoryEntry, wanted: DatasetHistoryEntry): CountChange[] {
  return SPLITS.flatMap((split) => {
    const [before, after] = [now.splits[split], wanted.splits[split]];
    const rows = { name: split, now: before?.rows, afterwards: after?.rows };
    const columns = {
      name: `other columns of ${split}`,
      now: before?.columns?.names.join(', '),
      afterwards: after?.columns?.names.join(', '),
    };
    return [
      ...(before?.hash === after?.hash ? [] : [rows]),
      ...(before?.columns?.hash === after?.columns?.hash ? [] : [columns]),
    ];
  });
}

function Restore({ name, wanted, current, mayRestore }: RestoreProps): ReactNode {
  if (wanted.current) return <span className="tag good">current</span>;
  const changes = differences(current, wanted);
  if (changes.length === 0) return <span className="dim">same as current</span>;
  if (!mayRestore) return null;
  const restore = async (): Promise<void> => {
    await api().restoreDatasetVersion(name, wanted.id);
    void queries.invalidateQueries();
  };
  return (
    <Confirm label="Restore this version" action={restore}>
      <CountChanges changes={changes} />
      The current version stays in the list, and can be restored in its turn.
    </Confirm>
  );
}

const COLUMNS: Column<DatasetHistoryEntry>[] = [
  {
    heading: 'Change',
    kind: 'prose',
    width: '40%',
    cell: ({ cause, author, createdAt, warnings }) => (
      <>
        {author ? `${cause} by ${author}` : cause}
        <span className="detail">{moment(createdAt)}</span>
        <Warnings warnings={warnings} />
      </>
    ),
  },
  ...SPLITS.map((split): Column<DatasetHistoryEntry> => ({
    heading: split,
    kind: 'figure',
    cell: ({ splits: { [split]: stored } }) =>
      stored ? (
        <>
          {counted(stored.rows, 'row')}
          <span className="detail">{stored.hash.slice(0, SHOWN_HASH_DIGITS)}</span>
          {stored.columns && (
            <span className="detail" title={stored.columns.names.join(', ')}>
              {counted(stored.columns.names.length, 'other column')}
            </span>
          )}
        </>
      ) : (
        '–'
      ),
  })),
];

export function Versions({ name, mayRestore }: Pick<RestoreProps, 'name' | 'mayRestore'>): ReactNode {
  const versions = useVersions(name);
  const naming: Column<DatasetHistoryEntry> = {
    heading: 'Version',
    cell: ({ version }) => (
      <Link href={datasetPath(pinned(name, version))} className="mono">
        {version}
      </Link>
    ),
  };
  const restoring = (current: DatasetHistoryEntry): Column<DatasetHistoryEntry> => ({
    heading: 'State',
    kind: 'figure',
    cell: (wanted) => <Restore name={name} wanted={wanted} current={current} mayRestore={mayRestore} />,
  });
  return (
    <Panel>
      <Loaded query={versions}>
        {(items) =>
          items[0] ? (
            <Rows label="Versions" items={items} columns={[naming, ...COLUMNS, restoring(items[0])]} />
          ) : (
            <Empty title="Only an uploaded dataset has versions" />
          )
        }
      </Loaded>
    </Panel>
  );
}
