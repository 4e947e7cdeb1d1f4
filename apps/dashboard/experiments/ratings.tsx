import { Stack } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { allItems, type Experiment, type Rating } from '../../../lib/client/index.ts';
import { counted, whole } from '../../../lib/platform/numbers.ts';
import { writeAlpha, writeMean, writeRated } from '../../../lib/reports/rating-wording.ts';
import { useMay } from '../data/caller.ts';
import { moment } from '../data/format.ts';
import { IDLE_MS } from '../data/queries.ts';
import { api, queries } from '../data/session.ts';
import { Confirm, Snippet } from '../parts/buttons.tsx';
import { Facts, Panel } from '../parts/layout.tsx';
import { Rows, type Column } from '../parts/rows.tsx';
import { Empty, Loaded } from '../parts/states.tsx';

const RATER_COLUMNS: Column<Rating['raters'][number]>[] = [
  { heading: 'Rater', kind: 'prose', cell: ({ rater }) => rater },
  { heading: 'Rows', kind: 'figure', cell: ({ rows }) => whole(rows) },
  { heading: 'Mean', kind: 'figure', cell: ({ mean }) => writeRated(mean) },
  { heading: 'Lowest', kind: 'figure', cell: ({ lowest }) => Number(writeRated(lowest)) },
  { heading: 'Highest', kind: 'figure', cell: ({ highest }) => Number(writeRated(highest)) },
  {
    heading: 'Stored',
    cell: ({ updatedAt, imported }) => moment(updatedAt) + (imported ? ', imported' : ''),
  },
];

function RatingPanel({ experiment, rating }: { experiment: Experiment; rating: Rating }): ReactNode {
  const { name, owner, rows, raters, agreement, better, modelLabelled } = rating;
  const may = useMay();
  const remove = async (): Promise<void> => {
    await api().deleteRating(experiment.id, name);
    await queries.invalidateQueries();
  };
  const alpha: [string, ReactNode][] =
    agreement.units > 0
      ? [
          [
            "Krippendorff's alpha",
            `${writeAlpha(agreement)}, over ${counted(agreement.units, 'row')} of this experiment`,
          ],
        ]
      : [];
  return (
    <Panel
      title={modelLabelled ? `${name} (model-labelled)` : name}
      actions={
        may('write', owner) && (
          <Confirm label={`Delete ${name}`} action={remove}>
            This removes the numbers of {counted(raters.length, 'rater')} from this result, in every sweep
            that shares it.
          </Confirm>
        )
      }
    >
      <Facts
        facts={[
          ['Mean, 95% interval', `${writeMean(rating)}; ${better} is better`],
          ['Rows rated', `${whole(rows)} of ${whole(experiment.rows ?? rows)}`],
          ...alpha,
          ['Owner', owner],
        ]}
      />
      <Rows label={`Raters of ${name}`} items={raters} columns={RATER_COLUMNS} />
    </Panel>
  );
}

function HowToRate({ experiment: { id, sweepId } }: { experiment: Experiment }): ReactNode {
  return (
    <Panel title="Add ratings">
      <div>
        Write a blind sheet of this sweep&apos;s outputs for people to fill in, and read their copies back:
      </div>
      <Snippet
        label="Copy commands"
        text={`verbalab ratings write sheet.csv ${sweepId}\nverbalab ratings read sheet.key.json rater-1.csv rater-2.csv`}
      />
      <div>Or store another tool&apos;s numbers, one a line:</div>
      <Snippet
        label="Copy command"
        text={`verbalab ratings upload ${id} comet scores.txt --model-labelled`}
      />
    </Panel>
  );
}

export function Ratings({ experiment }: { experiment: Experiment }): ReactNode {
  const { id, sweepId, status } = experiment;
  const may = useMay();
  const query = useQuery({
    queryKey: ['ratings', id],
    queryFn: () => allItems((page) => api().listRatings(id, page)),
    refetchInterval: IDLE_MS,
  });
  if (status !== 'succeeded') return <Empty title="No ratings">There are no predictions to rate.</Empty>;
  return (
    <Loaded query={query}>
      {(ratings) => (
        <Stack>
          {ratings.length === 0 ? (
            <Empty title="No ratings">Nobody has rated these predictions.</Empty>
          ) : (
            <div className="prose">
              <Link href={`/sweeps/${sweepId}/ratings`}>The sweep&apos;s table of ratings</Link> has the
              agreement over all systems, and shows how well each score follows the ratings.
            </div>
          )}
          {ratings.map((rating) => (
            <RatingPanel key={rating.name} experiment={experiment} rating={rating} />
          ))}
          {may('write') && <HowToRate experiment={experiment} />}
        </Stack>
      )}
    </Loaded>
  );
}
