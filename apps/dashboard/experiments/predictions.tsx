import { Chip, Group } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Experiment, Prediction, PredictionFilter } from '../../../lib/client/index.ts';
import { formatScore, isCounted, type ScoreName, scoreNamesIn } from '../../../lib/metrics/descriptions.ts';
import { whole } from '../../../lib/platform/numbers.ts';
import { MAX_ROW, STORED_SCORE } from '../../../lib/protocol/predictions.ts';
import { metricLabel } from '../../../lib/reports/cells.ts';
import { describePortion } from '../../../lib/reports/downloads.ts';
import { describeDetails } from '../../../lib/reports/score-wording.ts';
import { addressOf, datasetPath, oneOf, useParams } from '../data/address.ts';
import { api } from '../data/session.ts';
import { ParamInput, ParamSelect, setOption } from '../parts/inputs.tsx';
import { Panel } from '../parts/layout.tsx';
import { Pager, Rows, usePage, type Column } from '../parts/rows.tsx';
import { Empty, Loaded } from '../parts/states.tsx';
import { Question, Sentences } from '../parts/words.tsx';
import { DownloadButtons } from './downloads.tsx';
import { FLAGS, flagsLookedFor, flagsOf } from './flags.ts';
import { ShowPrompt } from './prompt.tsx';

const ORDERS = [
  { value: 'index', label: 'test order' },
  { value: 'worst', label: 'worst first' },
  { value: 'best', label: 'best first' },
];

function Output({ prediction }: { prediction: Prediction }): ReactNode {
  const { hypothesis, template } = prediction;
  return (
    <>
      <div>{hypothesis || <span className="dim">(empty)</span>}</div>
      {template !== hypothesis && <span className="detail">Model output: {template}</span>}
      <Group gap={4}>
        {flagsOf(prediction).map((name) => (
          <span key={name} className="tag warn">
            {FLAGS[name].label}
          </span>
        ))}
      </Group>
    </>
  );
}

function rowColumn({ id, spec }: Experiment): Column<Prediction> {
  const rows = `${datasetPath(spec.testDataset)}/test`;
  return {
    heading: 'Row',
    kind: 'figure',
    cell: ({ row }) => (
      <Link
        href={addressOf(rows, { experiment: id, from: String(row) })}
        title="Open this row of the dataset"
      >
        {whole(row)}
      </Link>
    ),
  };
}

function questionColumn(experiment: Experiment): Column<Prediction> {
  return {
    heading: 'Question',
    kind: 'prose',
    width: '28%',
    cell: (prediction) => (
      <>
        <Question {...prediction} />
        <div>
          <ShowPrompt experiment={experiment} row={prediction.row} />
        </div>
      </>
    ),
  };
}

const COLUMNS: Column<Prediction>[] = [
  {
    heading: 'Prediction',
    kind: 'prose',
    width: '32%',
    cell: (prediction) => <Output prediction={prediction} />,
  },
  {
    heading: 'References',
    kind: 'prose',
    width: '30%',
    cell: ({ references }) => <Sentences sentences={references} />,
  },
  { heading: 'Sentence BLEU', kind: 'figure', cell: ({ sentenceBleu }) => sentenceBleu.toFixed(2) },
];

function scoreColumn(name: ScoreName, { spec }: Experiment): Column<Prediction> {
  return {
    heading: metricLabel(name, [{ spec }]),
    kind: 'figure',
    cell({ scores, details }) {
      const score = scores?.[name];
      return (
        <>
          {score === undefined ? <span className="dim">–</span> : formatScore(name, score)}
          {describeDetails(details?.[name]).map((detail) => (
            <span key={detail} className="detail">
              {detail}
            </span>
          ))}
        </>
      );
    },
  };
}

/** As the list writes it, such as 12,346. */
function rowIn(text: string): number | undefined {
  const row = /^[\d,]+$/.test(text) ? Number(text.replaceAll(',', '')) : 0;
  return row >= 1 && row <= MAX_ROW ? row : undefined;
}

function NoMatch({ filter, testLimit }: { filter: PredictionFilter; testLimit: number | null }): ReactNode {
  const { row, ...others } = filter;
  if (row === undefined || Object.values(others).some((value) => value !== undefined))
    return <Empty title="No prediction matches" />;
  return (
    <Empty title={`Row ${whole(row)} was not scored`}>
      {testLimit !== null && row > testLimit
        ? `This experiment has testLimit=${testLimit}.`
        : 'The test split ends before it, or it has no sentence to compare with.'}
    </Empty>
  );
}

function PredictionList({ experiment }: { experiment: Experiment }): ReactNode {
  const { id, spec, scores } = experiment;
  const params = useParams();
  const offered = flagsLookedFor(experiment);
  const flags = offered.filter((name) => params.getAll('flag').includes(name));
  const typedRow = params.get('row')?.trim() ?? '';
  const filter: PredictionFilter = {
    row: rowIn(typedRow),
    search: params.get('search') || undefined,
    ...Object.fromEntries(flags.flatMap((name) => Object.entries(FLAGS[name].query))),
  };
  const sort = oneOf(['best', 'worst'], params.get('sort'));
  const otherScores = scoreNamesIn([scores]).filter((name) => name !== STORED_SCORE);
  const metric = sort && oneOf(otherScores, params.get('metric'));
  const query = { ...filter, ...usePage(), sort, metric };
  const shown = otherScores.filter((name) => !isCounted(name) || name === metric);
  // Predictions never change, but the scores that were added to them may.
  const revision = shown.map((name) => scores![name]!.digest);
  const predictions = useQuery({
    queryKey: ['predictions', id, query, revision],
    queryFn: () => api().listPredictions(id, query),
    placeholderData: keepPreviousData,
    staleTime: Infinity,
  });
  // With no placeholder, so that no file is saved under the count of the filter before.
  const downloads = useQuery({
    queryKey: ['downloads', id, filter, revision],
    queryFn: () => api().listDownloads(id, filter),
    staleTime: Infinity,
  });
  return (
    <>
      <Panel title={downloads.data ? describePortion(downloads.data) : 'Predictions'}>
        <Group gap="sm" align="flex-end">
          <ParamInput
            name="search"
            label="Search"
            type="search"
            placeholder="question, answer, prediction or reference"
            maxLength={200}
            w="18rem"
          />
          <ParamInput
            name="row"
            label="Go to row"
            inputMode="numeric"
            w="6rem"
            error={typedRow !== '' && !filter.row}
          />
          <ParamSelect name="sort" label="Order" choices={ORDERS} />
          {sort && (
            <ParamSelect
              name="metric"
              label="By"
              choices={[STORED_SCORE, ...otherScores].map((value) => ({
                value,
                label: metricLabel(value, [{ spec }]),
              }))}
            />
          )}
          <Chip.Group multiple value={flags} onChange={(flag) => setOption({ flag })}>
            <Group role="group" aria-label="Only predictions with these flags" gap={6} mb={3}>
              {offered.map((name) => (
                <Chip key={name} value={name} size="xs">
                  {FLAGS[name].label}
                </Chip>
              ))}
            </Group>
          </Chip.Group>
        </Group>
        {typedRow !== '' && !filter.row && (
          <div role="alert" className="bad">
            A row is a whole number, from 1.
          </div>
        )}
        <Loaded query={predictions}>
          {({ items, nextCursor }) => (
            <>
              {items.length > 0 ? (
                <Rows
                  label="Predictions"
                  items={items}
                  columns={[
                    rowColumn(experiment),
                    questionColumn(experiment),
                    ...COLUMNS,
                    ...shown.map((name) => scoreColumn(name, experiment)),
                  ]}
                />
              ) : (
                <NoMatch filter={filter} testLimit={spec.testLimit} />
              )}
              <Pager next={nextCursor} busy={predictions.isPlaceholderData} />
            </>
          )}
        </Loaded>
      </Panel>
      <Panel title="Download">
        <Loaded query={downloads}>
          {(listed) => <DownloadButtons id={id} filter={filter} downloads={listed} />}
        </Loaded>
      </Panel>
    </>
  );
}

export function Predictions({ experiment }: { experiment: Experiment }): ReactNode {
  if (experiment.status !== 'succeeded')
    return (
      <Panel>
        <Empty title="No predictions">They are here once the experiment has succeeded.</Empty>
      </Panel>
    );
  return <PredictionList experiment={experiment} />;
}
