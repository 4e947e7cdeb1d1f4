import { isUploaded } from '../../domain/upload.ts';
import { isRating, type ScoreName } from '../../metrics/descriptions.ts';
import { mean } from '../../metrics/summary.ts';
import { EMPTY, idsOf, metricLabel, numberCell, publishedCell, scoreCell } from '../cells.ts';
import { groupBy, modelNameOf, valueNamed, without, type Condition } from '../conditions.ts';
import { describe, layOut, titled } from '../layout.ts';
import { PUBLISHED_CAVEAT, PUBLISHED_MODELS, publishedScore } from '../published.ts';
import {
  diagnosticsPart,
  sectionsOf,
  type Context,
  type Line,
  type ScoreTable,
  type Section,
} from '../sections.ts';
import type { Part, Row } from '../types.ts';

/** The first that a sweep has is what gains are over. */
const BASELINES = ['vogue', 'transformer', 'akermi', 'rnn', 'copy'];

const PUBLISHED_BASELINE = 'vogue as published';

/** One column: a dataset, by its place among the section's columns, and a metric. */
interface Slot {
  at: number;
  metric: ScoreName;
  published: (model: string) => number | null;
}

interface View extends Section, Context {
  slots: Slot[];
  headings: string[];
  baselineOf: (line: Line) => Line | undefined;
}

function modelOf(line: Line): string {
  return modelNameOf(line.conditions[0]);
}

function labelOf(line: Line): string {
  return line.conditions[0].spec.model;
}

function viewOf(section: Section, baseline: string | undefined, context: Context): View {
  const { metrics, subset } = context.options;
  const slots = section.columns.flatMap(({ spec }, at) =>
    metrics.map((metric) => ({
      at,
      metric,
      published: (model: string) =>
        subset || spec.testDataset !== spec.dataset ? null : publishedScore(model, spec.dataset, metric),
    })),
  );
  const headings = section.columns.flatMap((column) =>
    metrics.map((metric) => `${column.spec.dataset} ${metricLabel(metric, [column])}`),
  );
  const baselines = section.lines.filter((line) => modelOf(line) === baseline || labelOf(line) === baseline);
  const exact = new Map(baselines.map((line) => [line.labels.slice(1).join('\n'), line]));
  // A baseline often has a recipe and a masking of its own, so the row with the most settings in common serves.
  const baselineOf = ({ labels }: Line): Line | undefined => {
    const likeness = (line: Line): number => line.labels.filter((label, at) => label === labels[at]).length;
    return (
      exact.get(labels.slice(1).join('\n')) ??
      baselines.reduce<Line | undefined>(
        (best, line) => (!best || likeness(line) > likeness(best) ? line : best),
        undefined,
      )
    );
  };
  return { ...section, ...context, slots, headings, baselineOf };
}

function publishedLabels({ layout }: View, model: string): string[] {
  return layout.rows.map((name) => (name === 'model' ? model : ''));
}

function hasFigures({ cells }: Row): boolean {
  return cells.some((cell) => cell.kind !== 'empty');
}

function scorePart(view: View): Part {
  const models = new Set([...PUBLISHED_MODELS, ...view.lines.map(modelOf)]);
  const rows = [...models].flatMap((model) => [
    ...view.lines
      .filter((line) => modelOf(line) === model)
      .map(({ labels, cells }) => ({
        labels: [...labels, 'measured'],
        cells: view.slots.map(({ at, metric }) =>
          cells[at] ? scoreCell(cells[at], metric, view.options) : EMPTY,
        ),
      })),
    {
      labels: [...publishedLabels(view, model), 'published'],
      cells: view.slots.map((slot) => publishedCell(slot.published(model), 'score')),
    },
  ]);
  const labels = [...view.layout.rows, 'source'];
  return { title: view.title, labels, columns: view.headings, rows: rows.filter(hasFigures) };
}

function gainPart(view: View): Part {
  const rows = view.lines.flatMap((line) => {
    const baseline = view.baselineOf(line);
    if (!baseline || baseline === line) return [];
    return {
      labels: [...line.labels, describe(baseline.conditions[0], view.layout.rows)],
      cells: line.cells.flatMap((after, at) =>
        view.gains.cells([baseline.cells[at]], [after], view.options.metrics),
      ),
    };
  });
  return {
    title: titled(view.title, 'gain'),
    labels: [...view.layout.rows, 'over'],
    columns: view.headings,
    rows,
  };
}

function relativeGain(systems: (number | null)[], baseline: number | null): number | null {
  if (baseline === null || !systems.every((score) => score !== null)) return null;
  return 100 * (mean(systems) / baseline - 1);
}

/** The lines whose mean is set against a baseline. Uploads, and revisions of one model, join no mean. */
function teamsOf(view: View): Line[][] {
  const systems = view.lines
    .filter((line) => !BASELINES.includes(modelOf(line)) && view.baselineOf(line) !== line)
    .map((line) => ({
      ...line,
      spec: line.conditions[0].spec,
      alone: isUploaded(modelOf(line)) || labelOf(line) !== modelOf(line),
    }));
  const trained = systems.filter(({ alone }) => !alone);
  return [
    ...groupBy(trained, without(view.layout.rows, 'model')),
    ...systems.filter(({ alone }) => alone).map((line) => [line]),
  ];
}

/** Without a baseline, the gain is over the published VOGUE. */
function relativeRow(view: View, team: readonly Line[], baseline?: Line): Row {
  const models = team.map(labelOf).join(', ');
  const over = baseline ? labelOf(baseline) : PUBLISHED_BASELINE;
  return {
    labels: [team.length > 1 ? `mean of ${models}` : models, ...team[0]!.labels.slice(1), over, 'measured'],
    cells: view.slots.map(({ at, metric, published }) => {
      // Its scale has no true zero.
      if (isRating(metric)) return EMPTY;
      const scoreOf = ({ cells }: Line): number | null =>
        cells[at] ? scoreCell(cells[at], metric, { ...view.options, aggregate: 'mean' }).value : null;
      const gain = relativeGain(team.map(scoreOf), baseline ? scoreOf(baseline) : published('vogue'));
      return numberCell(gain, 'relative', idsOf([baseline, ...team].map((line) => line?.cells[at])));
    }),
  };
}

/** The mean of the pretrained models over the baseline, as in the last line of the paper's table. */
function relativePart(view: View): Part {
  const rows = teamsOf(view).flatMap((team) => {
    const baseline = view.baselineOf(team[0]!);
    return [...(baseline ? [relativeRow(view, team, baseline)] : []), relativeRow(view, team)];
  });
  rows.push({
    labels: [...publishedLabels(view, 'mean of t5-base, bart-base'), PUBLISHED_BASELINE, 'published'],
    cells: view.slots.map(({ published }) =>
      publishedCell(
        relativeGain([published('t5-base'), published('bart-base')], published('vogue')),
        'relative',
      ),
    ),
  });
  return {
    title: titled(view.title, 'relative gain'),
    labels: [...view.layout.rows, 'over', 'source'],
    columns: view.headings,
    rows: rows.filter(hasFigures),
  };
}

function baselineAmong(conditions: readonly Condition[], asked: string | null): string | undefined {
  if (asked) return String(valueNamed(conditions, 'model', asked));
  const models = conditions.map(modelNameOf);
  return BASELINES.find((model) => models.includes(model));
}

/** The paper's Table 3. */
export const systemsTable: ScoreTable = (conditions, context) => {
  const layout = layOut(conditions, { parts: [], rows: ['model', 'masking'], columns: ['dataset'] });
  const baseline = baselineAmong(conditions, context.options.baseline);
  const views = sectionsOf(conditions, layout).map((section) => viewOf(section, baseline, context));
  const citesPaper = views.some(({ slots }) => slots.some((slot) => slot.published('vogue') !== null));
  return {
    title: 'Systems compared',
    parts: views.flatMap((view) => [
      scorePart(view),
      gainPart(view),
      relativePart(view),
      diagnosticsPart(view),
    ]),
    warnings: citesPaper ? [PUBLISHED_CAVEAT] : [],
    conditions,
    layout,
  };
};
