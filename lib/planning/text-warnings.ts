import type { Lessons } from '../datasets/lessons.ts';
import type { DatasetVersion } from '../domain/dataset.ts';
import type { Plan } from '../domain/plan.ts';
import type { Spec } from '../domain/spec.ts';
import { isUploaded } from '../domain/upload.ts';
import { counted, whole } from '../platform/numbers.ts';

function unmaskableWarning(dataset: string, { unmaskable }: Lessons, specs: readonly Spec[]): string {
  const what = `of "${dataset}" do not hold their answer word for word`;
  if (!unmaskable) return `until the data is downloaded, it is unknown how many training rows ${what}`;
  const { rows, sentences, allRows } = unmaskable;
  if (rows === 0)
    return `unmaskable: train adds 0 rows, since every sentence of "${dataset}" holds its answer`;
  return [
    `${whole(rows)} of ${whole(allRows)} training rows ${what}, and unmaskable: train adds their ` +
      `${counted(sentences, 'sentence')} unmasked`,
    specs.some(({ trainFraction, validationFraction }) => trainFraction < 1 || validationFraction > 0) &&
      'a run that trains on part of the split adds only those in its part',
    specs.some(({ masking }) => masking === 'answer' || masking === 'answer+entity') &&
      'a model that cannot see the answer learns from them to make one up, so use masking: target',
  ]
    .filter(Boolean)
    .join('; ');
}

/** What `case`, `scoreCase` and `unmaskable` come to. A split is read only where a cell asks for it. */
export async function textWarnings(
  { experiments }: Plan,
  lessonsOf: (data: DatasetVersion) => Promise<Lessons>,
): Promise<string[]> {
  const cells = experiments.filter(({ spec }) => !isUploaded(spec.model));
  const warnings: string[] = [];
  for (const [dataset, data] of new Map(cells.map(({ spec, training }) => [spec.dataset, training.data]))) {
    const specs = cells.map(({ spec }) => spec).filter((spec) => spec.dataset === dataset);
    if (specs.some((spec) => spec.case === 'keep') && !(await lessonsOf(data)).hasCapitals) {
      warnings.push(`the sentences of "${dataset}" have no capitals for case: keep to learn from`);
    }
    const adding = specs.filter(({ unmaskable }) => unmaskable === 'train');
    if (adding.length > 0) warnings.push(unmaskableWarning(dataset, await lessonsOf(data), adding));
  }
  if (cells.some(({ spec }) => spec.scoreCase === 'match' && spec.case === 'lower'))
    warnings.push('scoreCase: match counts every capital against a model with case: lower');
  return warnings;
}
