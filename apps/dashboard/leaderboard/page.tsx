import { NativeSelect } from '@mantine/core';
import { useEffect, type ReactNode } from 'react';
import { Link } from 'wouter';
import type { ResultChoices } from '../../../lib/client/index.ts';
import { SETTING_NAMES } from '../../../lib/domain/spec.ts';
import { counted } from '../../../lib/platform/numbers.ts';
import { FILTER_NAMES, type FilterName } from '../../../lib/protocol/results.ts';
import { addressOf, setParams, useParams } from '../data/address.ts';
import { api } from '../data/session.ts';
import { setOption } from '../parts/inputs.tsx';
import { Page, Panel } from '../parts/layout.tsx';
import { Loaded, Loading } from '../parts/states.tsx';
import { differing, forApi, useChoices, useFilter, useTableList } from '../results/filter.ts';
import { Filters } from '../results/filters.tsx';
import { NoResults } from '../results/none.tsx';
import { TableOptions, useTableQuery } from '../tables/options.tsx';
import { TablePanel } from '../tables/panel.tsx';

/** Here `dataset` is the test set. */
const FILTERS = FILTER_NAMES.filter((name) => name !== 'dataset' && name !== 'testDataset');
const COMMON: FilterName[] = ['protocol', 'model', 'sweep', 'tag'];

type TestSets = ResultChoices['testDataset'];

function Board({ dataset, testSets }: { dataset: string; testSets: TestSets }): ReactNode {
  const filter = useFilter(FILTERS);
  const onTestSet = { ...filter, testDataset: [dataset] };
  const { data: choices, isPending } = useChoices(onTestSet);
  const list = useTableList(onTestSet, choices);
  const query = { ...forApi(filter), ...useTableQuery(), dataset };
  const counts = new Map(testSets.map(({ value, results }) => [value, results]));
  return (
    <>
      <TableOptions name="leaderboard" axes={differing(SETTING_NAMES, filter, choices)} list={list}>
        <NativeSelect
          size="xs"
          label="Test set"
          data={[...new Set([...counts.keys(), dataset])].map((value) => ({
            value,
            label: `${value} (${counted(counts.get(value) ?? 0, 'result')})`,
          }))}
          value={dataset}
          onChange={({ target }) => setOption({ dataset: target.value, subset: null })}
        />
      </TableOptions>
      <Filters names={FILTERS} common={COMMON} filter={filter} choices={choices} />
      {isPending ? (
        <Loading />
      ) : (
        <TablePanel
          asked={['leaderboard', query]}
          revision={[choices?.status, list?.added?.revision]}
          load={() => api().getLeaderboard(query)}
        />
      )}
      <div>
        <Link href={addressOf('/results', onTestSet)}>List all the results behind this leaderboard</Link>
      </div>
    </>
  );
}

function Chosen({ testSets }: { testSets: TestSets }): ReactNode {
  const asked = useParams().get('dataset');
  const mostUsed = testSets.toSorted((first, second) => second.results - first.results)[0]?.value;
  // The address says which, so that it still means this one when another has more results.
  useEffect(() => {
    if (!asked && mostUsed) setParams({ dataset: mostUsed });
  }, [asked, mostUsed]);
  const dataset = asked || mostUsed;
  if (dataset) return <Board dataset={dataset} testSets={testSets} />;
  return (
    <Panel>
      <NoResults title="Nothing is scored yet">Systems are ranked here as their experiments end.</NoResults>
    </Panel>
  );
}

export function LeaderboardPage(): ReactNode {
  return (
    <Page
      title="Leaderboard"
      summary="The systems of all sweeps, ranked on one test set under each protocol."
    >
      <Loaded query={useChoices({ status: ['succeeded'] })}>
        {({ testDataset }) => <Chosen testSets={testDataset} />}
      </Loaded>
    </Page>
  );
}
