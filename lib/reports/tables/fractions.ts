import type { ScoreName } from '../../metrics/descriptions.ts';
import { addedWarnings } from '../added-scores.ts';
import { EMPTY, metricLabel, scoreCell } from '../cells.ts';
import { groupBy, without } from '../conditions.ts';
import { describe, labelsOf, titled } from '../layout.ts';
import { predictionWarnings } from '../notes.ts';
import {
  diagnosticsPart,
  layOutContrasts,
  sectionsOf,
  type Context,
  type Line,
  type ScoreTable,
  type Section,
} from '../sections.ts';
import type { Cell, Panel, Part } from '../types.ts';
import { maskingContrasts, publishedGainPart } from './masking.ts';

function percents({ columns }: Section): number[] {
  return columns.map(({ spec }) => Number((100 * spec.trainFraction).toPrecision(12)));
}

function headings(section: Section): string[] {
  return percents(section).map((percent) => `${percent}%`);
}

function scorePart(section: Section, metric: ScoreName, { options }: Context): Part {
  return {
    title: titled(section.title, metricLabel(metric, section.conditions)),
    labels: section.layout.rows,
    columns: headings(section),
    rows: section.lines.map(({ labels, cells }) => ({
      labels,
      cells: cells.map((condition) => (condition ? scoreCell(condition, metric, options) : EMPTY)),
    })),
  };
}

/** The gain at each fraction, then the mean over the fractions that both lines have. */
function gainCells(baseline: Line, system: Line, metric: ScoreName, { gains }: Context): Cell[] {
  const each = baseline.cells.flatMap((before, at) => gains.cells([before], [system.cells[at]], [metric]));
  const shared = ({ cells }: Line): Line['cells'] =>
    cells.filter((_, at) => baseline.cells[at] && system.cells[at]);
  const overall =
    shared(system).length > 1 ? gains.cells(shared(baseline), shared(system), [metric]) : [EMPTY];
  return [...each, ...overall];
}

function gainPart(section: Section, metric: ScoreName, context: Context): Part {
  const names = without(section.layout.rows, 'masking');
  const arms = section.lines.map((line) => ({ ...line.conditions[0], line }));
  return {
    title: titled(section.title, `${metricLabel(metric, section.conditions)} gain from masking`),
    labels: [...names, 'masking'],
    columns: [...headings(section), 'mean'],
    rows: groupBy(arms, names)
      .flatMap((group) => maskingContrasts(group))
      .map(([baseline, arm]) => ({
        labels: [...labelsOf(arm, names), `${arm.spec.masking} over ${baseline.spec.masking}`],
        cells: gainCells(baseline.line, arm.line, metric, context),
      })),
  };
}

function panelOf(section: Section, scores: Part): Panel {
  const xs = percents(section);
  return {
    title: scores.title,
    series: section.lines.map((line, row) => ({
      name: describe(line.conditions[0], section.layout.rows),
      points: scores.rows[row]!.cells.flatMap((cell, at) =>
        cell.kind === 'score' && cell.value !== null ? [{ x: xs[at]!, y: cell.value, sd: cell.sd }] : [],
      ),
    })),
  };
}

/** The paper's Figure 1. */
export const fractionsTable: ScoreTable = (all, context) => {
  const shown = layOutContrasts(all, {
    parts: ['dataset'],
    rows: ['model', 'masking'],
    columns: ['trainFraction'],
  });
  const { metrics } = context.options;
  const parts: Part[] = [];
  const panels: Panel[] = [];
  const sections = sectionsOf(
    shown.conditions,
    shown.layout,
    (first, second) => first.spec.trainFraction - second.spec.trainFraction,
  );
  for (const section of sections) {
    for (const metric of metrics) {
      const scores = scorePart(section, metric, context);
      parts.push(scores, gainPart(section, metric, context));
      panels.push(panelOf(section, scores));
    }
    parts.push(publishedGainPart(section, context, 'fractions'), diagnosticsPart(section));
  }
  const yLabel = metrics.length === 1 ? metricLabel(metrics[0]!, shown.conditions) : 'score';
  const warnings = [...addedWarnings(shown.conditions, metrics), ...predictionWarnings(shown.conditions)];
  const figure = {
    xLabel: 'training data used (%)',
    yLabel,
    panels,
    ...(warnings.length > 0 && { warnings }),
  };
  return { title: 'Scores by the share of training data', parts, figure, ...shown };
};
