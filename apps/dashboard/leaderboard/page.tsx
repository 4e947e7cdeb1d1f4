import { Group, NativeSelect } from '@mantine/core';
import { useEffect, type ReactNode } from 'react';
import { Link } from 'wouter';
import type { ResultChoices } from '../../../lib/client/index.ts';
import { SETTING_NAMES } from '../../../lib/domain/spec.ts';
import { counted } from '../../../lib/platform/numbers.ts';
import { FILTER_NAMES, type FilterName } from '../../../lib/protocol/results.ts';
import { addressOf, setParams, useParams } from '../data/address.ts';
import { metricChoices } from '../data/format.ts';
import { api } from '../data/session.ts';
import { ParamSelect, setOption } from '../parts/inputs.tsx';
import { Page, Panel } from '../parts/layout.tsx';
import { Loaded, Loading } from '../parts/states.tsx';
import { forApi, useChoices, useFilter } from '../results/filter.ts';
import { Filters } from '../results/filters.tsx';
import { NoResults } from '../results/none.tsx';
import { ListOption, SubsetOption, useTableQuery } from '../tables/options.tsx';
import { TablePanel } from '../tables/panel.tsx';

/** Here `dataset` is the test set. */
const FILTERS = FILTER_NAMES.filter((name) => name !== 'dataset' && name !== 'testDataset');
const COMMON: FilterName[] = ['protocol', 'model', 'sweep', 'tag'];
const PARTS_OF_A_SYSTEM = SETTING_NAMES.filter((name) => name !== 'model' && name !== 'seed');

type TestSets = ResultChoices['testDataset'];

function Board({ dataset, testSets }: { dataset: string; testSets: TestSets }): ReactNode {
  const filter = useFilter(FILTERS);
  const onTestSet = { ...filter, testDataset: [dataset] };
  const { data: choices, isPending } = useChoices(onTestSet);
  const query = { ...forApi(filter), ...useTableQuery(), dataset };
  const counts = new Map(testSets.map(({ value, results }) => [value, results]));
  return (
    <>
      <Group gap="sm" align="flex-end">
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
        <ParamSelect name="metric" label="Rank by" choices={metricChoices()} />
        <SubsetOption />
        <ListOption
          name="rows"
          label="A system is a model and its"
          empty="nothing else"
          choices={PARTS_OF_A_SYSTEM}
        />
        <Link href={addressOf('/results', onTestSet)}>List these results</Link>
      </Group>
      <Filters names={FILTERS} common={COMMON} filter={filter} choices={choices} />
      {isPending ? (
        <Loading />
      ) : (
        <TablePanel
          asked={['leaderboard', query]}
          revision={choices?.status}
          load={() => api().getLeaderboard(query)}
        />
      )}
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
