import { Group } from '@mantine/core';
import { useDidUpdate } from '@mantine/hooks';
import { useQuery } from '@tanstack/react-query';
import { useLayoutEffect, useRef, type ReactNode } from 'react';
import { allItems, type Experiment, type LogLine } from '../../../lib/client/index.ts';
import { duration } from '../../../lib/client/wording.ts';
import { isUnfinished } from '../../../lib/domain/status.ts';
import type { ModelMetricName } from '../../../lib/metrics/model-metrics.ts';
import { oneOf, useParams } from '../data/address.ts';
import { moment } from '../data/format.ts';
import { BUSY_MS } from '../data/queries.ts';
import { api, queries } from '../data/session.ts';
import { Copy } from '../parts/buttons.tsx';
import { ParamSelect } from '../parts/inputs.tsx';
import { Panel } from '../parts/layout.tsx';
import { Rows, type Column } from '../parts/rows.tsx';
import { Empty, Loaded, StatusTag } from '../parts/states.tsx';

const MOST_LINES = 5000;
const TONES: Record<string, string> = { warn: 'warn', error: 'bad' };

const ATTEMPT_COLUMNS: Column<Experiment['attempts'][number]>[] = [
  { heading: 'Attempt', cell: ({ number }) => number },
  { heading: 'Status', cell: ({ status }) => <StatusTag status={status} /> },
  {
    heading: 'Work',
    cell: ({ trains, resumedFromStep }) =>
      !trains ? 'evaluates' : resumedFromStep ? `trains from step ${resumedFromStep}` : 'trains',
  },
  {
    heading: 'Where',
    kind: 'prose',
    cell: ({ host, device, engine }) => [host, device, engine].filter(Boolean).join(' · '),
  },
  { heading: 'Started', cell: ({ startedAt }) => moment(startedAt) },
  {
    heading: 'Took',
    cell: ({ startedAt, endedAt }) =>
      endedAt && duration((Date.parse(endedAt) - Date.parse(startedAt)) / 1000),
  },
  { heading: 'Error', kind: 'prose', cell: ({ error }) => error && `${error.kind}: ${error.message}` },
];

/** Follows the end of the log until the reader scrolls away from it. */
function Lines({ lines }: { lines: LogLine[] }): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (following.current) box.current?.scrollTo({ top: box.current.scrollHeight });
  }, [lines]);
  return (
    <div
      ref={box}
      role="log"
      aria-label="Log lines"
      tabIndex={0}
      className="log mono"
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        following.current = scrollHeight - scrollTop - clientHeight < 20;
      }}
    >
      {lines.length > MOST_LINES && (
        <div className="dim">Earlier lines are left out here; Copy log takes all.</div>
      )}
      {lines.slice(-MOST_LINES).map(({ id, at, attempt, level, message }) => (
        <div key={id} className={TONES[level]}>
          <span className="dim">
            {new Date(at).toLocaleTimeString('en-GB')} #{attempt}{' '}
          </span>
          {message}
        </div>
      ))}
    </div>
  );
}

interface Work extends Pick<Experiment, 'id' | 'status' | 'attempts'> {
  /** Where it is the work on one of the experiment's metrics. */
  metric?: ModelMetricName;
}

function LogOfWork({ id, status, attempts, metric }: Work): ReactNode {
  const queryKey = ['log', id, metric];
  const log = useQuery({
    queryKey,
    async queryFn() {
      const known = queries.getQueryData<LogLine[]>(queryKey) ?? [];
      return [
        ...known,
        ...(await allItems((page) => api().listLogLines(id, { ...page, metric, after: known.at(-1)?.id }))),
      ];
    },
    refetchInterval: isUnfinished(status) && BUSY_MS,
  });
  useDidUpdate(() => void log.refetch(), [status]);
  const text = (): string =>
    (log.data ?? [])
      .map(({ at, attempt, level, message }) => `${at} #${attempt} ${level} ${message}\n`)
      .join('');
  return (
    <>
      <Panel title="Attempts">
        {attempts.length > 0 ? (
          <Rows
            label="Each attempt"
            items={attempts}
            columns={ATTEMPT_COLUMNS.filter(({ heading }) => !metric || heading !== 'Work')}
          />
        ) : (
          <Empty title={`No worker has taken this ${metric ? 'score' : 'experiment'}`} />
        )}
      </Panel>
      <Panel title="Log" actions={<Copy label="Copy log" text={text} />}>
        <Loaded query={log}>
          {(lines) => (lines.length > 0 ? <Lines lines={lines} /> : <Empty title="The log is empty" />)}
        </Loaded>
      </Panel>
    </>
  );
}

export function Log({ experiment }: { experiment: Experiment }): ReactNode {
  const { id, spec, scorings } = experiment;
  const metric = oneOf(spec.metrics, useParams().get('metric'));
  const { status, attempts } = scorings.find((one) => one.metric === metric) ?? experiment;
  const choices = spec.metrics.map((value) => ({ value, label: value }));
  return (
    <>
      {choices.length > 0 && (
        <Group>
          <ParamSelect
            name="metric"
            label="Work on"
            choices={[{ value: '', label: 'predictions' }, ...choices]}
          />
        </Group>
      )}
      <LogOfWork key={metric} {...{ id, status, attempts, metric }} />
    </>
  );
}
