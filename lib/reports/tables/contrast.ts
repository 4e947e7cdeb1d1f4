import type { ScoreName } from '../../metrics/descriptions.ts';
import { tableOf } from '../build.ts';
import { numberCell, onScaleOf, textCell } from '../cells.ts';
import type { Contrast, WordDifferences } from '../contrast-schema.ts';
import {
  chosenLabel,
  describeLeftOut,
  describeTally,
  describeTests,
  verdictOf,
} from '../contrast-wording.ts';
import type { Cell, Part, Table } from '../types.ts';
import { wordDifferences } from '../word-differences.ts';

const MARKS = { both: ['', ''], baseline: ['[-', '-]'], system: ['{+', '+}'] };

/** As `git diff --word-diff` writes them. */
function marked(words: WordDifferences): string {
  return words.map((run) => MARKS[run.in].join(run.text)).join(' ');
}

function scoreCells(metric: ScoreName, { baseline, system }: { baseline: number; system: number }): Cell[] {
  return [baseline, system].map((score) => onScaleOf(metric, numberCell(score, 'score')));
}

export function contrastTable(contrast: Contrast, names: { baseline: string; system: string }): Table {
  const metric = chosenLabel(contrast);
  const difference = (gain: number): Cell => onScaleOf(contrast.metric, numberCell(gain, 'difference'));
  const groupPart = (label: string, groups: Contrast['byAnswerLength']): Part => ({
    title: `${metric} by ${label}, with no test`,
    labels: [label],
    columns: ['rows', 'baseline', 'system', 'gain'],
    rows: groups.map((group) => ({
      labels: [group.name],
      cells: [numberCell(group.rows, 'count'), ...scoreCells(contrast.metric, group), difference(group.gain)],
    })),
  });
  const apart = contrast.differingReferences > 0;
  const sentencePart = (title: string, sentences: Contrast['wins']): Part => ({
    title,
    labels: ['row'],
    columns: ['gain', 'outputs', apart ? 'references' : 'reference'],
    rows: sentences.map(({ row, gain, words, references: [reference = ''], baseline }) => ({
      labels: [String(row)],
      cells: [
        difference(gain),
        textCell(marked(words)),
        textCell(
          baseline.references ? marked(wordDifferences(baseline.references[0] ?? '', reference)) : reference,
        ),
      ],
    })),
  });
  return tableOf('contrast', {
    title: `${names.system} (system) against ${names.baseline} (baseline)`,
    parts: [
      {
        title: '',
        labels: ['metric'],
        columns: ['baseline', 'system', 'gain'],
        rows: contrast.overall.map((one) => ({
          labels: [one.label],
          cells: [
            ...scoreCells(one.metric, one),
            {
              kind: 'gain',
              value: one.gain,
              test: one.test,
              experiments: [],
              metric: one.metric,
              rows: one.rows,
            },
          ],
        })),
      },
      groupPart('answer length', contrast.byAnswerLength),
      groupPart('question type', contrast.byQuestionType),
      sentencePart(`largest wins in ${metric}`, contrast.wins),
      sentencePart(`largest losses in ${metric}`, contrast.losses),
      sentencePart(`first ties in ${metric} with different outputs`, contrast.ties),
    ],
    warnings: [...contrast.warnings, ...contrast.leftOut.map(describeLeftOut)],
    notes: [
      verdictOf(contrast),
      describeTally(contrast),
      'Only the baseline has [-these words-], and only the system {+these+}.',
      describeTests(contrast),
    ],
  });
}
