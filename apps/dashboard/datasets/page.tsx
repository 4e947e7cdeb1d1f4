import { Button } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import type { DatasetSummary } from '../../../lib/client/index.ts';
import { pinned, SPLITS } from '../../../lib/domain/dataset.ts';
import { roleToDelete } from '../../../lib/domain/upload.ts';
import { addressOf, datasetPath, oneOf } from '../data/address.ts';
import { useMay } from '../data/caller.ts';
import { useDatasets } from '../data/queries.ts';
import { api, queries } from '../data/session.ts';
import { Confirm } from '../parts/buttons.tsx';
import { Page, Tabs, tabsUnder } from '../parts/layout.tsx';
import { Corrections } from './corrections.tsx';
import { datasetNamed, useVersions } from './lookup.ts';
import { ROW_LABELS, SplitRows } from './rows.tsx';
import { Statistics } from './statistics.tsx';
import { Versions } from './versions.tsx';

const LABELS = { statistics: 'Statistics', ...ROW_LABELS, corrections: 'Corrections', versions: 'Versions' };

function DeleteDataset({ name }: { name: string }): ReactNode {
  const remove = async (): Promise<void> => {
    await api().deleteDataset(name);
    navigate('/datasets');
    void queries.resetQueries({ predicate: ({ queryKey }) => queryKey[0] !== 'caller' });
  };
  return (
    <Confirm label="Delete dataset" action={remove}>
      Every split and every version of {name} goes for good, and the name becomes free. This is refused while
      a sweep uses it.
    </Confirm>
  );
}

function Summary({ name, dataset }: { name: string; dataset: DatasetSummary }): ReactNode {
  const latest = pinned(dataset.name, dataset.version);
  if (name === dataset.name) {
    return (
      <>
        {dataset.credit && `${dataset.credit} · `}
        <code>{latest}</code> pins the current version in a sweep
      </>
    );
  }
  return (
    <>
      {name === latest ? 'The current version' : 'Not the current version'} of{' '}
      <Link href={datasetPath(dataset.name)}>{dataset.name}</Link>
    </>
  );
}

/** `name` may pin a version. */
export function DatasetPage({ name, tab }: { name: string; tab?: string }): ReactNode {
  const may = useMay();
  const dataset = datasetNamed(name, useDatasets().data);
  const isPinned = dataset !== undefined && dataset.name !== name;
  const entry = useVersions(isPinned ? dataset.name : undefined).data?.find(
    ({ version }) => pinned(dataset!.name, version) === name,
  );
  const uploaded = dataset?.origin === 'uploaded';
  const current = oneOf([...SPLITS, 'corrections', 'versions'], tab) ?? 'statistics';
  const hasValidation = isPinned ? entry?.splits.validation : dataset?.hashes.validation;
  const absent = [!hasValidation && 'validation', !uploaded && 'versions'].filter((view) => view !== current);
  const labels = Object.fromEntries(Object.entries(LABELS).filter(([view]) => !absent.includes(view)));
  const mayChange = uploaded && may('write', dataset.owner);
  return (
    <Page
      title={name}
      parent={<Link href="/datasets">Datasets</Link>}
      summary={dataset && <Summary name={name} dataset={dataset} />}
      actions={
        <>
          {dataset && may('write') && (
            <Button variant="default" component={Link} href={addressOf('/sweeps/new', { dataset: name })}>
              New sweep on it
            </Button>
          )}
          {uploaded && !isPinned && may(roleToDelete(dataset.owner), dataset.owner) && (
            <DeleteDataset name={name} />
          )}
        </>
      }
    >
      <Tabs label="Views of the dataset" tabs={tabsUnder(datasetPath(name), labels, current)} />
      {current === 'statistics' ? (
        <Statistics name={name} />
      ) : current === 'corrections' ? (
        <Corrections name={name} />
      ) : current === 'versions' ? (
        <Versions name={dataset?.name ?? name} mayRestore={mayChange} />
      ) : (
        <SplitRows key={current} name={name} split={current} current={dataset} />
      )}
    </Page>
  );
}
