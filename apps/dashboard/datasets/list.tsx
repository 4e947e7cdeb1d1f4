import { NativeSelect, TextInput } from '@mantine/core';
import { useInputState } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { allItems, type DatasetSummary } from '../../../lib/client/index.ts';
import { SPLITS, type Split } from '../../../lib/domain/dataset.ts';
import { counted } from '../../../lib/platform/numbers.ts';
import { datasetPath } from '../data/address.ts';
import { useMay } from '../data/caller.ts';
import { useDatasets } from '../data/queries.ts';
import { api } from '../data/session.ts';
import { Page, Panel } from '../parts/layout.tsx';
import { Rows, type Column } from '../parts/rows.tsx';
import { Loaded } from '../parts/states.tsx';
import { UploadForm, type Destination } from '../uploads/form.tsx';
import { objectionToName, objectionToOwner } from '../uploads/wording.ts';

const COLUMNS: Column<DatasetSummary>[] = [
  {
    heading: 'Dataset',
    kind: 'prose',
    cell: ({ name, credit }) => (
      <>
        <Link href={datasetPath(name)}>
          <b>{name}</b>
        </Link>
        <span className="detail">{credit}</span>
      </>
    ),
  },
  { heading: 'Origin', width: '6rem', cell: ({ origin }) => (origin === 'builtin' ? 'built in' : origin) },
  {
    heading: 'Owner',
    width: '6rem',
    cell: ({ origin, owner }) => origin === 'uploaded' && (owner ?? 'open to all'),
  },
  {
    heading: 'Splits',
    width: '11rem',
    cell: ({ hashes }) => SPLITS.filter((split) => hashes[split]).join(', '),
  },
];

function splitDestination(name: string, split: Split, objection: string | undefined): Destination {
  return {
    objection,
    replaceLabel: `Replace the ${split} split`,
    findOccupant: async () => {
      const datasets = await allItems((page) => api().listDatasets(page));
      if (!datasets.some((one) => one.name === name && one.origin === 'uploaded')) return undefined;
      const { items } = await api().listDatasetVersions(name, { limit: 1 });
      const stored = items[0]?.splits[split];
      const consequence = 'The old rows can be brought back from the versions of the dataset.';
      return stored ? { name: `${split} split of ${name}`, rows: stored.rows, consequence } : undefined;
    },
    store: async (file, options) => {
      const { rows, replaced, replacedColumns, read, warnings } = await api().uploadSplit(
        name,
        split,
        file,
        options,
      );
      const message = (
        <>
          Stored {counted(rows, 'row')} as the {split} split of {name}
          {replaced && `, in place of ${counted(replaced.rows, 'row')}`}.{' '}
          {replacedColumns && 'The rows are the same, and their other columns were replaced. '}
          {(replaced ?? replacedColumns) && (
            <Link href={`${datasetPath(name)}/versions`}>Bring back an older version</Link>
          )}
        </>
      );
      return { message, read, warnings };
    },
  };
}

function useObjection(name: string): string | undefined {
  const may = useMay();
  const taken = useDatasets().data?.find((one) => one.name === name);
  if (taken?.origin === 'builtin') return `“${name}” is a built-in dataset. Choose another name.`;
  if (taken?.owner && !may('write', taken.owner)) return objectionToOwner(name, taken.owner);
  return objectionToName(name, 'dataset');
}

function UploadSplit(): ReactNode {
  const [name, setName] = useInputState('');
  const [split, setSplit] = useInputState<Split>('train');
  const objection = useObjection(name.trim());
  return (
    <UploadForm
      kind="dataset"
      title="Upload a split"
      expects="CSV, TSV, JSON, JSON Lines or Parquet, with a question, an answer and a sentence in each row"
      destination={splitDestination(name.trim(), split, objection)}
    >
      <TextInput label="Dataset name" aria-required value={name} onChange={setName} />
      <NativeSelect label="Split" data={SPLITS} value={split} onChange={setSplit} />
    </UploadForm>
  );
}

export function DatasetListPage(): ReactNode {
  const datasets = useDatasets();
  const may = useMay();
  return (
    <Page title="Datasets">
      {may('write') && <UploadSplit />}
      <Panel>
        <Loaded query={datasets}>
          {(items) => <Rows label="Datasets" items={items} columns={COLUMNS} />}
        </Loaded>
      </Panel>
    </Page>
  );
}
