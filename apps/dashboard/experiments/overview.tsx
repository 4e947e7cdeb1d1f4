import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Experiment } from '../../../lib/client/index.ts';
import { describeKeptEpoch } from '../../../lib/client/wording.ts';
import { SUBSET_NAMES } from '../../../lib/domain/results.ts';
import { addedNamesIn, formatScore, isRating, scoreNamesIn } from '../../../lib/metrics/descriptions.ts';
import type { Scores } from '../../../lib/metrics/scores.ts';
import { counted, whole } from '../../../lib/platform/numbers.ts';
import { flaggedShare, lackOf, metricLabel } from '../../../lib/reports/cells.ts';
import { share } from '../../../lib/reports/formats/grid.ts';
import { remarksOn, scoreNamesOf } from '../../../lib/reports/score-wording.ts';
import { spaced } from '../data/format.ts';
import { Figure, Panel } from '../parts/layout.tsx';
import { Rows, type Column } from '../parts/rows.tsx';
import { Curves } from './curves.tsx';
import { FLAG_NAMES, FLAGS, type FlagName } from './flags.ts';
import { Scorings } from './scorings.tsx';

function Flagged({
  experiment: { id, diagnostics, scores, rows, leakedQuestions },
}: {
  experiment: Experiment;
}): ReactNode {
  if (!diagnostics || !rows) return null;
  const shares: Record<FlagName, number | null> = {
    cutShort: diagnostics.truncated,
    answerMissing: 1 - diagnostics.statesAnswer,
    badPlaceholder: diagnostics.badPlaceholder,
    subjectLost: diagnostics.keepsSubject === null ? null : 1 - diagnostics.keepsSubject,
    unwritable: diagnostics.unwritableReference,
    damaged: diagnostics.damaged ?? null,
    empty: diagnostics.empty ?? null,
    refused: diagnostics.refused ?? null,
    contradicted: flaggedShare(scores, 'contradicted') ?? null,
    leaked: leakedQuestions === null ? null : leakedQuestions / rows,
  };
  return (
    <Panel title="Flagged predictions">
      <Rows
        label="Flags"
        items={FLAG_NAMES.filter((name) => shares[name] !== null)}
        columns={[
          {
            heading: 'Flag',
            cell: (name) => (
              <>
                {shares[name] ? (
                  <Link href={`/experiments/${id}/predictions?flag=${name}`}>{FLAGS[name].label}</Link>
                ) : (
                  FLAGS[name].label
                )}
                {name === 'leaked' && (
                  <span className="detail">
                    {whole(leakedQuestions ?? 0)} of {whole(rows)}, counting only this run's training rows
                  </span>
                )}
              </>
            ),
          },
          { heading: 'Share', kind: 'figure', cell: (name) => share(100 * shares[name]!) },
        ]}
      />
    </Panel>
  );
}

interface Subset {
  name: string;
  rows: number | null;
  scores: Scores | null;
}

function Subsets({
  experiment: { subsets, rows, scores, validation, spec },
}: {
  experiment: Experiment;
}): ReactNode {
  if (!subsets) return null;
  const items: Subset[] = [
    { name: 'all', rows, scores },
    ...SUBSET_NAMES.map((name) => ({ name: spaced(name), ...subsets[name] })),
    ...(validation ? [{ name: 'validation', rows: null, scores: validation }] : []),
  ];
  const metrics = scoreNamesIn([scores]).map((metric): Column<Subset> => ({
    heading: metricLabel(metric, [{ spec }]),
    kind: 'figure',
    cell(subset) {
      const own = subset.scores?.[metric];
      if (!own) return subset.scores && <span className="dim">–</span>;
      return (
        <>
          {formatScore(metric, own.score)}
          {isRating(metric) && <span className="detail"> {counted(own.rows!, 'row')}</span>}
        </>
      );
    },
  }));
  return (
    <Panel title="Scores by subset">
      <Rows
        label="Subsets"
        items={items}
        columns={[
          { heading: 'Subset', cell: ({ name }) => name },
          { heading: 'Rows', kind: 'figure', cell: (subset) => subset.rows !== null && whole(subset.rows) },
          ...metrics,
        ]}
      />
    </Panel>
  );
}

export function Overview({ experiment }: { experiment: Experiment }): ReactNode {
  const { scores, spec } = experiment;
  const kept = describeKeptEpoch(experiment);
  // Half of the page holds only the five.
  const isWide = addedNamesIn([scores]).length > 0;
  return (
    <>
      {scores && (
        <div className="columns even narrow">
          {scoreNamesOf([experiment]).map((metric) => {
            const own = scores[metric];
            return (
              <Figure
                key={metric}
                label={metricLabel(metric, [{ spec }])}
                value={own ? formatScore(metric, own.score) : '–'}
                detail={own ? remarksOn(metric, own).join(', ') : lackOf(metric)}
              />
            );
          })}
        </div>
      )}
      <Scorings experiment={experiment} />
      {kept && <div>{kept}</div>}
      <Curves experiment={experiment} />
      {isWide && <Subsets experiment={experiment} />}
      <div className="columns even">
        {!isWide && <Subsets experiment={experiment} />}
        <Flagged experiment={experiment} />
      </div>
    </>
  );
}
