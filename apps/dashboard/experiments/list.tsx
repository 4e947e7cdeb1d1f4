import { Button, Checkbox, Group } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import type { Experiment } from '../../../lib/client/index.ts';
import type { SettingName } from '../../../lib/domain/spec.ts';
import { formatScore, isCounted, isRating, type ScoreName } from '../../../lib/metrics/descriptions.ts';
import type { Score } from '../../../lib/metrics/scores.ts';
import { counted, whole } from '../../../lib/platform/numbers.ts';
import { lackOf, metricLabel } from '../../../lib/reports/cells.ts';
import { mixedSignatures, scoreNamesOf, validationNamesOf } from '../../../lib/reports/score-wording.ts';
import { addressOf } from '../data/address.ts';
import { JobProgress } from '../parts/progress.tsx';
import { Rows, type Column } from '../parts/rows.tsx';
import { ExperimentTags, Warnings } from '../parts/states.tsx';
import { namer } from './names.ts';

interface ListProps<Item> {
  experiments: Item[];
  /** Left out for the experiments of several sweeps. */
  axes?: SettingName[];
  /** Those after the status. Left out, they are the scores on the whole test set, and on validation. */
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

/** Leads to the predictions that a score flags. */
function FlaggedLinks({ id, score }: { id: string; score: Partial<Score> }): ReactNode {
  return Object.entries(score.flagged ?? {}).map(([flag, count]) => (
    <span key={flag} className="detail">
      {count > 0 ? (
        <Link href={addressOf(`/experiments/${id}/predictions`, { flag })}>
          {whole(count)} {flag}
        </Link>
      ) : (
        `none ${flag}`
      )}
    </span>
  ));
}

type Shown = Pick<Score, 'score'> & Partial<Score>;

export function scoreColumns(
  experiments: Experiment[],
  scoreOf = ({ scores }: Experiment, metric: ScoreName): Shown | undefined => scores?.[metric],
): (Column<Experiment> & { metric: ScoreName })[] {
  return scoreNamesOf(experiments).map((metric) => {
    const heading = metricLabel(metric, experiments);
    return {
      metric,
      heading,
      kind: 'figure',
      cell(experiment) {
        const own = scoreOf(experiment, metric);
        if (!own)
          return experiment.scores && !isCounted(metric) && <span className="dim">{lackOf(metric)}</span>;
        // Protocols differ in the word order of chrF.
        const label = metricLabel(metric, [experiment]);
        return (
          <>
            {formatScore(metric, own.score)}
            {label !== heading && <span className="detail"> {label}</span>}
            {isRating(metric) && own.rows && <span className="detail"> {counted(own.rows, 'row')}</span>}
            {own === experiment.scores?.[metric] && <FlaggedLinks id={experiment.id} score={own} />}
          </>
        );
      },
    };
  });
}

function validationColumns(experiments: Experiment[]): Column<Experiment>[] {
  return validationNamesOf(experiments).map((metric) => ({
    heading: `validation ${metricLabel(metric, experiments)}`,
    kind: 'figure',
    cell: ({ validation }) => validation?.[metric] && formatScore(metric, validation[metric].score),
  }));
}

export function ExperimentList<Item extends Experiment>({
  experiments,
  axes,
  columns = [...scoreColumns(experiments), ...validationColumns(experiments)],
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
      <Warnings warnings={mixedSignatures(experiments)} />
      <Rows label="Experiments" items={experiments} columns={[...leading, ...columns]} />
    </>
  );
}
