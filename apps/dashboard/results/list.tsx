import { Button, UnstyledButton } from '@mantine/core';
import { keepPreviousData, useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { FoundExperiment, ResultQuery } from '../../../lib/client/index.ts';
import type { Score } from '../../../lib/metrics/scores.ts';
import { counted, whole } from '../../../lib/platform/numbers.ts';
import { RESULT_FORMATS, type ResultFormat } from '../../../lib/protocol/results.ts';
import { directionOf } from '../../../lib/reports/cells.ts';
import { CONTENT_TYPES } from '../../../lib/reports/render.ts';
import { useParams } from '../data/address.ts';
import { paceOf } from '../data/queries.ts';
import { saveFile } from '../data/save.ts';
import { api } from '../data/session.ts';
import { ExperimentList, scoreColumns } from '../experiments/list.tsx';
import { setOption } from '../parts/inputs.tsx';
import { Panel } from '../parts/layout.tsx';
import { Pager, usePage, type Column } from '../parts/rows.tsx';
import { Empty, Failure, Loaded } from '../parts/states.tsx';
import { forApi, type Filter } from './filter.ts';
import { NoResults } from './none.tsx';

type Order = Pick<ResultQuery, 'sort' | 'reverse'>;

/** A baseline may be in every sweep of a lab. */
const MOST_SWEEPS = 3;

function useOrder(): Order {
  const params = useParams();
  return {
    sort: params.get('sort') || 'submitted',
    reverse: params.get('reverse') === 'true',
  };
}

/** Its heading puts the best or the newest first, and then the other way round. */
function sortable(
  column: Column<FoundExperiment>,
  by: Order['sort'],
  order: Order,
  example?: Score,
): Column<FoundExperiment> {
  const active = order.sort === by;
  const rises = (by !== 'submitted' && directionOf(by, example) < 0) !== order.reverse;
  const sort = (): void => setOption({ sort: by, reverse: active && !order.reverse ? 'true' : null });
  return {
    ...column,
    sorted: active ? (rises ? 'ascending' : 'descending') : undefined,
    heading: (
      <UnstyledButton className="sorter" fz="inherit" onClick={sort}>
        {column.heading}
      </UnstyledButton>
    ),
  };
}

function Sweeps({ sweeps }: Pick<FoundExperiment, 'sweeps'>): ReactNode {
  const links = sweeps.map(({ id, name }) => (
    <div key={id}>
      <Link href={`/sweeps/${id}`}>{name}</Link>
    </div>
  ));
  if (links.length <= MOST_SWEEPS) return links;
  return (
    <details>
      <summary>{counted(links.length, 'sweep')}</summary>
      {links}
    </details>
  );
}

function columnsFor(items: FoundExperiment[], order: Order): Column<FoundExperiment>[] {
  return [
    sortable(
      { heading: 'Sweeps', kind: 'prose', cell: ({ sweeps }) => <Sweeps sweeps={sweeps} /> },
      'submitted',
      order,
    ),
    { heading: 'Test rows', kind: 'figure', cell: ({ rows }) => rows !== null && whole(rows) },
    ...scoreColumns(items).map((column) =>
      sortable(
        column,
        column.metric,
        order,
        items.map(({ scores }) => scores?.[column.metric]).find(Boolean),
      ),
    ),
  ];
}

export function ResultList({ filter, revision }: { filter: Filter; revision: unknown }): ReactNode {
  const order = useOrder();
  const query = { ...forApi(filter), ...order };
  const page = usePage();
  const results = useQuery({
    queryKey: ['results', query, page, revision],
    queryFn: () => api().findExperiments({ ...query, ...page }),
    refetchInterval: ({ state }) => paceOf(...(state.data?.items ?? [])),
    placeholderData: keepPreviousData,
  });
  const download = useMutation({
    mutationFn: (format: ResultFormat) => api().listResultsAs(format, query),
    onSuccess: (text, format) =>
      saveFile(`results.${format}`, new Blob([text], { type: CONTENT_TYPES[format] })),
  });
  const downloads = RESULT_FORMATS.toReversed().map((format) => (
    <Button
      key={format}
      variant="default"
      size="xs"
      loading={download.isPending && download.variables === format}
      onClick={() => download.mutate(format)}
    >
      Download {format.toUpperCase()}
    </Button>
  ));
  return (
    <Loaded query={results}>
      {({ items, total, nextCursor }) => (
        <Panel title={counted(total, 'result')} actions={total > 0 && downloads}>
          <Failure error={download.error} />
          {total > 0 ? (
            <ExperimentList experiments={items} columns={columnsFor(items, order)} />
          ) : Object.keys(filter).length > 0 ? (
            <Empty title="No result passes all the filters" />
          ) : (
            <NoResults title="No results yet">The experiments of every sweep gather here.</NoResults>
          )}
          <Pager next={nextCursor} busy={results.isPlaceholderData} />
        </Panel>
      )}
    </Loaded>
  );
}
