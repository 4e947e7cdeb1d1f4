import { Button, Checkbox, Group } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import type { Experiment } from '../../../lib/client/index.ts';
import type { SettingName } from '../../../lib/domain/spec.ts';
import { METRIC_NAMES, type MetricName } from '../../../lib/metrics/scores.ts';
import { metricLabel } from '../../../lib/reports/cells.ts';
import { addressOf } from '../data/address.ts';
import { JobProgress } from '../parts/progress.tsx';
import { Rows, type Column } from '../parts/rows.tsx';
import { ExperimentTags } from '../parts/states.tsx';
import { namer } from './names.ts';

interface ListProps<Item> {
  experiments: Item[];
  /** Left out for the experiments of several sweeps. */
  axes?: SettingName[];
  /** Those after the status. Left out, they are the scores on the whole test set. */
  columns?: Column<Item>[];
  /** The baseline and the system to offer for comparing. */
  pair?: string[];
}

function State({ experiment }: { experiment: Experiment }): ReactNode {
  const { status, progress, error, waitingReason } = experiment;
  return (
    <>
      <ExperimentTags experiment={experiment} />
      {status === 'running' && progress && <JobProgress progress={progress} />}
      <span className="detail">
        {(status === 'failed' ? error?.message.slice(0, 300) : waitingReason) ?? ''}
      </span>
    </>
  );
}

export function scoreColumns(
  experiments: Experiment[],
  scoreOf = ({ scores }: Experiment, metric: MetricName): number | null | undefined =>
    scores?.[metric]?.score,
): (Column<Experiment> & { metric: MetricName })[] {
  return METRIC_NAMES.map((metric) => {
    const heading = metricLabel(metric, experiments);
    return {
      metric,
      heading,
      kind: 'figure',
      cell(experiment) {
        const score = scoreOf(experiment, metric)?.toFixed(2);
        // Protocols differ in the word order of chrF.
        const label = metricLabel(metric, [experiment]);
        return (
          <>
            {score}
            {score && label !== heading && <span className="detail"> {label}</span>}
          </>
        );
      },
    };
  });
}

export function ExperimentList<Item extends Experiment>({
  experiments,
  axes,
  columns = scoreColumns(experiments),
  pair = [],
}: ListProps<Item>): ReactNode {
  const [picked, setPicked] = useState(pair);
  const [baseline, system] = picked;
  const nameOf = namer(experiments, axes);
  const inView = picked.filter((id) => experiments.some((shown) => shown.id === id));
  const toggle = (id: string): void =>
    setPicked(picked.includes(id) ? picked.filter((other) => other !== id) : [...picked.slice(0, 1), id]);
  const leading: Column<Item>[] = [
    {
      heading: 'Pick',
      width: '3rem',
      cell: (experiment) => (
        <Checkbox
          size="xs"
          mt={3}
          aria-label={`Pick ${nameOf(experiment)}`}
          disabled={!experiment.scores}
          checked={picked.includes(experiment.id)}
          onChange={() => toggle(experiment.id)}
        />
      ),
    },
    {
      heading: 'Experiment',
      kind: 'prose',
      cell: (experiment) => (
        <>
          <Link href={`/experiments/${experiment.id}`}>{nameOf(experiment)}</Link>
          {picked.includes(experiment.id) && ' '}
          {picked.includes(experiment.id) && (
            <span className="tag dim">{experiment.id === baseline ? 'baseline' : 'system'}</span>
          )}
        </>
      ),
    },
    { heading: 'Status', kind: 'prose', cell: (experiment) => <State experiment={experiment} /> },
  ];
  return (
    <>
      <Group gap="sm">
        <Button
          size="xs"
          disabled={!system}
          onClick={() => navigate(addressOf('/compare', { baseline, system }))}
        >
          Compare side by side
        </Button>
        {!system && <span className="dim">Pick two finished experiments, the baseline first.</span>}
        {inView.length < picked.length && (
          <Button variant="default" size="xs" onClick={() => setPicked(inView)}>
            Unpick {picked.length - inView.length} not in view
          </Button>
        )}
      </Group>
      <Rows label="Experiments" items={experiments} columns={[...leading, ...columns]} />
    </>
  );
}
