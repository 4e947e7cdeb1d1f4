import { MASKINGS } from '../../datasets/example.ts';
import { diagnosticsOf, metricLabel, publishedCell, scoreCell } from '../cells.ts';
import { type Condition, varies } from '../conditions.ts';
import { layOut, titled } from '../layout.ts';
import { publishedMaskingGains, type TrainedOn } from '../published.ts';
import { sectionsOf, type Context, type ScoreTable, type Section } from '../sections.ts';
import type { Part } from '../types.ts';

function inTableOrder(first: Condition, second: Condition): number {
  return MASKINGS.indexOf(first.spec.masking) - MASKINGS.indexOf(second.spec.masking);
}

/** Each arm against the first, and `target` also against `answer`, from which it differs only in its source. */
export function maskingContrasts<Arm extends Condition>(arms: readonly Arm[]): [baseline: Arm, arm: Arm][] {
  const [first, ...others] = arms.toSorted(inTableOrder);
  const answer = others.find(({ spec }) => spec.masking === 'answer');
  return others.flatMap((arm) => {
    const baselines = answer && arm.spec.masking === 'target' ? [first!, answer] : [first!];
    return baselines.map((baseline): [Arm, Arm] => [baseline, arm]);
  });
}

/** It has rows only beside gains that are scored as the paper's were. */
export function publishedGainPart(
  { title, conditions }: Section,
  { options }: Context,
  trainedOn: TrainedOn,
): Part {
  const alike = conditions.every(
    ({ spec }) =>
      spec.protocol === 'published' &&
      spec.scoreOn === 'sentence' &&
      spec.scoreCase === 'ignore' &&
      spec.testDataset === spec.dataset,
  );
  const shown = alike && varies(conditions, 'masking') && options.metrics.includes('bleu') && !options.subset;
  const gains = shown ? publishedMaskingGains(conditions[0].spec.dataset, trainedOn) : [];
  return {
    title: titled(title, 'gain from masking in the paper'),
    labels: ['model'],
    columns: [trainedOn === 'whole' ? 'SacreBLEU' : 'SacreBLEU, mean over fractions'],
    rows: gains.map(([model, gain]) => ({ labels: [model], cells: [publishedCell(gain, 'difference')] })),
  };
}

function partsOf(section: Section, context: Context): Part[] {
  const { title, layout, conditions, lines } = section;
  const { options, gains } = context;
  const labels = [...layout.rows, 'masking'];
  const columns = options.metrics.map((metric) => metricLabel(metric, conditions));
  const diagnostics = diagnosticsOf(conditions);
  const scores: Part = { title, labels, columns: [...columns, ...diagnostics.columns], rows: [] };
  const differences: Part = { title: titled(title, 'gain from masking'), labels, columns, rows: [] };
  for (const line of lines) {
    for (const arm of line.conditions.toSorted(inTableOrder)) {
      const cells = options.metrics.map((metric) => scoreCell(arm, metric, options));
      scores.rows.push({
        labels: [...line.labels, arm.spec.masking],
        cells: [...cells, ...diagnostics.cells(arm)],
      });
    }
    for (const [baseline, arm] of maskingContrasts(line.conditions)) {
      differences.rows.push({
        labels: [...line.labels, `${arm.spec.masking} over ${baseline.spec.masking}`],
        cells: gains.cells([baseline], [arm], options.metrics),
      });
    }
  }
  return [scores, differences, publishedGainPart(section, context, 'whole')];
}

/** The paper's Tables 4 to 6. */
export const maskingTable: ScoreTable = (conditions, context) => {
  const layout = layOut(conditions, { parts: ['dataset'], rows: ['model'], columns: ['masking'] });
  const parts = sectionsOf(conditions, layout).flatMap((section) => partsOf(section, context));
  return { title: 'Scores with and without masking', parts, conditions, layout };
};
