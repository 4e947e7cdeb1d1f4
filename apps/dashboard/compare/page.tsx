import { Button, Group } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Contrast, Experiment } from '../../../lib/client/index.ts';
import { addedNamesIn, scoreNamesIn } from '../../../lib/metrics/descriptions.ts';
import { isComparable } from '../../../lib/reports/contrast-measures.ts';
import { describeTally } from '../../../lib/reports/contrast-wording.ts';
import { oneOf, setParams, useParams } from '../data/address.ts';
import { experimentQuery } from '../data/queries.ts';
import { api } from '../data/session.ts';
import { ParamSelect } from '../parts/inputs.tsx';
import { Page, Panel } from '../parts/layout.tsx';
import { Empty, Failure, Loaded, Warnings } from '../parts/states.tsx';
import { Picker } from './picker.tsx';
import { Groups, Overall } from './scores.tsx';
import { SentenceList } from './sentences.tsx';

const TOPS = ['10', '50', '200'];
const DEFAULT_METRIC = 'sentenceBleu';
const LISTS = ['wins', 'losses', 'ties'] as const;

function metricChoices({ overall }: Contrast): { value: string; label: string }[] {
  return overall
    .map(({ metric, label }) => ({ value: metric, label }))
    .sort((a, b) => Number(b.value === DEFAULT_METRIC) - Number(a.value === DEFAULT_METRIC));
}

function revisionOf({ status, scores }: Experiment): unknown[] {
  return [status, ...addedNamesIn([scores]).map((name) => scores![name]!.digest)];
}

function Comparison({ baseline, system }: { baseline: Experiment; system: Experiment }): ReactNode {
  const params = useParams();
  const asked = oneOf(scoreNamesIn([system.scores]), params.get('metric'));
  // The address may hold a metric that suited the pair before, or the table that led here.
  const comparable = asked && isComparable(asked, baseline.scores?.[asked], system.scores?.[asked]);
  const query = {
    baseline: baseline.id,
    metric: comparable ? asked : DEFAULT_METRIC,
    top: Number(oneOf(TOPS, params.get('top')) ?? TOPS[0]),
  };
  const comparison = useQuery({
    queryKey: ['comparison', system.id, query, ...[baseline, system].map(revisionOf)],
    queryFn: () => api().compareExperiments(system.id, query),
    placeholderData: keepPreviousData,
    staleTime: Infinity,
  });
  return (
    <Loaded query={comparison} waiting="Comparing every sentence…">
      {(contrast) => (
        <>
          <Warnings warnings={contrast.warnings} />
          <Overall contrast={contrast} />
          <Group gap="sm" align="flex-end">
            <ParamSelect name="metric" label="Look closer at" choices={metricChoices(contrast)} />
            <ParamSelect
              name="top"
              label="Rows in each list"
              choices={TOPS.map((value) => ({ value, label: `up to ${value}` }))}
            />
            {comparison.isPlaceholderData && (
              <span role="status" className="dim">
                Comparing…
              </span>
            )}
          </Group>
          <div className="columns even">
            <Groups title="By answer length" groups={contrast.byAnswerLength} contrast={contrast} />
            <Groups title="By question type" groups={contrast.byQuestionType} contrast={contrast} />
          </div>
          <div>{describeTally(contrast)}</div>
          {LISTS.map((kind) => (
            <SentenceList key={kind} contrast={contrast} kind={kind} systemId={system.id} />
          ))}
        </>
      )}
    </Loaded>
  );
}

export function ComparePage(): ReactNode {
  const params = useParams();
  const [baselineId, systemId] = [params.get('baseline') ?? '', params.get('system') ?? ''];
  const { data: baseline, error: baselineError } = useQuery({
    ...experimentQuery(baselineId),
    enabled: baselineId !== '',
  });
  const { data: system, error: systemError } = useQuery({
    ...experimentQuery(systemId),
    enabled: systemId !== '',
  });
  const swap = (): void => setParams({ baseline: systemId, system: baselineId });
  return (
    <Page
      title="Compare two experiments"
      actions={
        baseline &&
        system && (
          <Button variant="default" onClick={swap}>
            Swap sides
          </Button>
        )
      }
    >
      <div className="columns even">
        <Picker side="baseline" title="Baseline" chosen={baseline} other={system} />
        <Picker side="system" title="System" chosen={system} other={baseline} />
      </div>
      <Failure error={baselineError ?? systemError} />
      {baseline && system && <Comparison key={baseline.id + system.id} baseline={baseline} system={system} />}
      {!(baselineId && systemId) && (
        <Panel>
          <Empty title="Choose two finished experiments">
            They may be of different sweeps, and must have been tested on the same questions.
          </Empty>
        </Panel>
      )}
    </Page>
  );
}
