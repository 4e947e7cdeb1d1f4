import { Group, NativeSelect, TextInput } from '@mantine/core';
import { useInputState } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { allItems, type UploadedPredictions } from '../../../lib/client/index.ts';
import { pinned } from '../../../lib/domain/dataset.ts';
import { aboutUpload, nameOfUpload, roleToDelete } from '../../../lib/domain/upload.ts';
import { counted, numberIn, whole } from '../../../lib/platform/numbers.ts';
import { addressOf } from '../data/address.ts';
import { useMay } from '../data/caller.ts';
import { useDatasets, useUploads } from '../data/queries.ts';
import { api, queries } from '../data/session.ts';
import { Confirm } from '../parts/buttons.tsx';
import { Page, Panel } from '../parts/layout.tsx';
import { Rows, type Column } from '../parts/rows.tsx';
import { Empty, Loaded, Warnings } from '../parts/states.tsx';
import { UploadForm, type Destination } from '../uploads/form.tsx';
import { objectionToName, objectionToOwner } from '../uploads/wording.ts';
import { datasetNamed, useVersions } from './lookup.ts';

const COLUMNS: Column<UploadedPredictions>[] = [
  {
    heading: 'Model name',
    kind: 'prose',
    cell: ({ model, warnings }) => (
      <>
        {model}{' '}
        {warnings.length > 0 && <span className="tag warn">{counted(warnings.length, 'warning')}</span>}
      </>
    ),
  },
  { heading: 'Dataset', kind: 'prose', cell: (upload) => <Answered {...upload} /> },
  { heading: 'Owner', cell: ({ owner }) => owner ?? 'open to all' },
  { heading: 'Seed', cell: ({ seed }) => seed ?? 'any' },
  { heading: 'Rows', kind: 'figure', cell: ({ rows }) => whole(rows) },
];

const ACTIONS: Column<UploadedPredictions> = {
  heading: 'Actions',
  kind: 'figure',
  cell: (upload) => <Actions {...upload} />,
};

function Answered({ dataset, testHash }: UploadedPredictions): ReactNode {
  const { data: datasets } = useDatasets();
  const found = datasetNamed(dataset, datasets);
  const replaced = found?.name === dataset && found.hashes.test !== testHash;
  return (
    <>
      {dataset} {datasets && !found && <span className="tag warn">dataset deleted</span>}
      {replaced && <span className="tag warn">test rows replaced since</span>}
    </>
  );
}

function Actions(upload: UploadedPredictions): ReactNode {
  const { model, system, dataset, seed, owner, testHash } = upload;
  const now = useDatasets().data?.find(({ name }) => name === dataset);
  const history = useVersions(now && now.hashes.test !== testHash ? dataset : undefined).data;
  const older = history?.find(({ splits }) => splits.test?.hash === testHash);
  const answered = older ? pinned(dataset, older.version) : dataset;
  const may = useMay();
  const remove = async (): Promise<void> => {
    await api().deletePredictions(system, dataset, { seed: seed ?? undefined });
    void queries.invalidateQueries();
  };
  return (
    <Group justify="flex-end" wrap="nowrap">
      <Link href={addressOf('/sweeps/new', { model, dataset: answered, seed: seed?.toString() })}>
        Use in a sweep
      </Link>
      {may(roleToDelete(owner), owner) && (
        // Rows are keyed by their place, and the next upload must not inherit this one's dialog.
        <Confirm key={nameOfUpload(upload)} label="Delete predictions" action={remove}>
          The predictions of {nameOfUpload(upload)} go for good. This is refused while a sweep uses them.
        </Confirm>
      )}
    </Group>
  );
}

function systemDestination(
  system: string,
  dataset: string,
  { seed, testLimit }: { seed?: number; testLimit?: number },
): Omit<Destination, 'objection'> {
  return {
    replaceLabel: 'Replace the predictions',
    findOccupant: async () => {
      const uploads = await allItems((page) => api().listSystems(page));
      const old = uploads.find(
        (one) => one.system === system && one.dataset === dataset && one.seed === (seed ?? null),
      );
      const consequence =
        'The old predictions cannot be brought back. Experiments that scored them keep their results.';
      return (
        old && {
          name: nameOfUpload(old),
          rows: old.rows,
          consequence,
        }
      );
    },
    store: async (file, options) => {
      const query = { ...options, seed, testLimit };
      const { rows, model, read, warnings } = await api().uploadPredictions(system, dataset, file, query);
      return { message: `Stored ${counted(rows, 'prediction')} as the model ${model}.`, read, warnings };
    },
  };
}

function useObjection(system: string, dataset: string): string | undefined {
  const may = useMay();
  const owner = useUploads().data?.find((one) => one.system === system)?.owner;
  if (owner && !may('write', owner)) return objectionToOwner(system, owner);
  return (
    objectionToName(system, 'system') ?? (dataset ? undefined : 'Choose the dataset that the file answers.')
  );
}

/** The last version of each set of test rows that the dataset had before its present ones. */
function useOlderVersions(dataset: string): { value: string; label: string }[] {
  const entries = useVersions(dataset || undefined).data ?? [];
  return entries.flatMap(({ version, splits: { test } }, at) =>
    test && at > 0 && entries.findIndex(({ splits }) => splits.test?.hash === test.hash) === at
      ? { value: version, label: `${version}: ${counted(test.rows, 'test row')}` }
      : [],
  );
}

function UploadPredictions(): ReactNode {
  const datasets = useDatasets().data?.filter(({ hashes }) => hashes.test) ?? [];
  const [name, setName] = useInputState('');
  const [dataset, setDataset] = useInputState('');
  const [version, setVersion] = useInputState('');
  const [seed, setSeed] = useInputState('');
  const [testLimit, setTestLimit] = useInputState('');
  const part = { seed: numberIn(seed), testLimit: numberIn(testLimit) };
  const older = useOlderVersions(dataset);
  const answered = older.some(({ value }) => value === version) ? pinned(dataset, version) : dataset;
  const objection = useObjection(name.trim(), dataset);
  return (
    <UploadForm
      kind="predictions"
      title="Upload predictions"
      expects="In test order: one sentence a line, or a column of CSV, TSV, JSON, JSON Lines or Parquet"
      destination={{ ...systemDestination(name.trim(), answered, part), objection }}
    >
      <TextInput aria-required label="System name" value={name} onChange={setName} />
      <NativeSelect
        aria-required
        label="Dataset"
        data={['', ...datasets.map((one) => one.name)]}
        value={dataset}
        onChange={setDataset}
      />
      {older.length > 0 && (
        <NativeSelect
          label="Version"
          data={[{ value: '', label: 'current' }, ...older]}
          value={version}
          onChange={setVersion}
        />
      )}
      <TextInput
        type="number"
        min={0}
        label="Seed"
        placeholder="if it was run with several"
        value={seed}
        onChange={setSeed}
      />
      <TextInput
        type="number"
        min={1}
        label="First rows only"
        placeholder="all test rows"
        value={testLimit}
        onChange={setTestLimit}
      />
    </UploadForm>
  );
}

export function UploadsPage(): ReactNode {
  const mayWrite = useMay()('write');
  return (
    <Page
      title="Uploaded predictions"
      summary="Predictions made elsewhere go into a sweep as a model, and are scored and tested like any other."
    >
      {mayWrite && <UploadPredictions />}
      <Panel>
        <Loaded query={useUploads()}>
          {(items) =>
            items.length > 0 ? (
              <>
                <Warnings
                  warnings={items.flatMap((one) => one.warnings.map((warning) => aboutUpload(one, warning)))}
                />
                <Rows label="Uploads" items={items} columns={mayWrite ? [...COLUMNS, ACTIONS] : COLUMNS} />
              </>
            ) : (
              <Empty title="No predictions have been uploaded" />
            )
          }
        </Loaded>
      </Panel>
    </Page>
  );
}
