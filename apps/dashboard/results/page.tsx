import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { ResultChoices, TableName } from '../../../lib/client/index.ts';
import { SETTING_NAMES, settingOf } from '../../../lib/domain/spec.ts';
import { FILTER_NAMES, type FilterName } from '../../../lib/protocol/results.ts';
import { TABLE_NAMES } from '../../../lib/reports/query.ts';
import { BOARD_SETTINGS } from '../../../lib/reports/standings.ts';
import { addressOf, oneOf, useParams } from '../data/address.ts';
import { api } from '../data/session.ts';
import { Page, Tabs, tabsUnder } from '../parts/layout.tsx';
import { Loading } from '../parts/states.tsx';
import { TableOptions, useTableQuery } from '../tables/options.tsx';
import { TablePanel } from '../tables/panel.tsx';
import { tableLabels } from '../tables/tabs.ts';
import { differing, forApi, useChoices, useFilter, useTableList, type Filter } from './filter.ts';
import { Filters } from './filters.tsx';
import { ResultList } from './list.tsx';

const COMMON: FilterName[] = ['model', 'dataset', 'sweep', 'tag', 'status'];

interface ViewProps {
  filter: Filter;
  choices: ResultChoices | undefined;
}

function ResultTable({ name, filter, choices }: ViewProps & { name: TableName }): ReactNode {
  const query = { ...forApi(filter), ...useTableQuery() };
  const list = useTableList(filter, choices);
  return (
    <>
      <TableOptions name={name} axes={differing(SETTING_NAMES, filter, choices)} list={list} />
      <TablePanel
        asked={[name, query]}
        revision={[choices?.status, list?.added?.revision]}
        load={() => api().getResultTable(name, query)}
      />
    </>
  );
}

/** A list in the order of a score reads as a ranking, which it is only on one test. */
function UnlikeTests({ filter, choices }: ViewProps): ReactNode {
  const sort = useParams().get('sort') ?? 'submitted';
  const all = differing(BOARD_SETTINGS, filter, choices);
  const names = all.includes('protocol') ? all.filter((name) => !settingOf(name).presets) : all;
  if (sort === 'submitted' || names.length === 0) return null;
  return (
    <div role="note" className="notice warn">
      These results differ in {names.join(', ')}, so their order is no ranking. The{' '}
      <Link href="/leaderboard">leaderboard</Link> sets like beside like.
    </div>
  );
}

export function ResultsPage({ tab = 'list' }: { tab?: string }): ReactNode {
  const filter = useFilter();
  const { data: choices, isPending } = useChoices(filter);
  const suited = useTableList(filter, choices);
  const table = oneOf(TABLE_NAMES, tab);
  const tabs = tabsUnder('/results', { list: 'List', ...tableLabels(suited, tab) }, table ?? 'list');
  const view = { filter, choices };
  return (
    <Page
      title="Results"
      summary="The experiments of all sweeps. One that several sweeps share is here once."
    >
      <Filters names={FILTER_NAMES} common={COMMON} {...view} />
      <Tabs
        label="Views of the results"
        tabs={tabs.map((one) => ({ ...one, href: addressOf(one.href, filter) }))}
      />
      {isPending ? (
        <Loading />
      ) : table ? (
        <ResultTable key={table} name={table} {...view} />
      ) : (
        <>
          <UnlikeTests {...view} />
          <ResultList filter={filter} revision={[choices?.status, suited?.added?.revision]} />
        </>
      )}
    </Page>
  );
}
