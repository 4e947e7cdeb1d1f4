import { format, resolveConfig } from 'prettier';
import { expect, test } from 'vitest';
import { GROUPS } from '../../lib/domain/settings.ts';
import {
  choicesOf,
  completeSpec,
  DEFAULTS,
  PROTOCOLS,
  ALL_SETTING_NAMES,
  settingOf,
  specSchema,
} from '../../lib/domain/spec.ts';
import { packagePath } from '../../lib/platform/paths.ts';

const shown = (value) =>
  value === null || value.length === 0 ? 'none' : typeof value === 'string' ? `\`${value}\`` : String(value);

function rowOf(name) {
  const { description, presets, defaultFrom, default: fixed, nullIs } = settingOf(name);
  const from = defaultFrom ? `the ${defaultFrom === 'model' ? "model's" : '`dataset`'}` : 'required';
  const usual = presets
    ? `${shown(presets.standard)}; ${shown(presets.published)} if published`
    : fixed === undefined
      ? from
      : (nullIs ?? shown(fixed));
  const values = choicesOf(name) ? `${choicesOf(name)!.map(shown).join(', ')}. ` : '';
  return `| \`${name}\` | ${usual} | ${values}${description} |`;
}

const tableOf = (title, holds) =>
  [
    `| ${title} | default | meaning |`,
    '|---|---|---|',
    ...ALL_SETTING_NAMES.filter((name) => holds(settingOf(name))).map(rowOf),
  ].join('\n');

test('the page of settings follows from their table', async () => {
  const trains = ({ group }) => GROUPS.training.includes(group);
  const page = [
    '# Settings',
    '<!-- Written from lib/domain/settings.ts by `npx vitest run test/domain -u`. -->',
    'A [sweep](sweeps.md) may give any of these. [Models](models.md#training) and [Baselines](baselines.md) have the defaults of each model.',
    tableOf('training', trains),
    tableOf('evaluation', (setting) => !trains(setting) && setting.group !== 'added'),
    tableOf('more scores', ({ group }) => group === 'added'),
  ].join('\n\n');
  const filepath = packagePath('docs', 'settings.md');
  await expect(await format(page, { ...(await resolveConfig(filepath)), filepath })).toMatchFileSnapshot(
    filepath,
  );
});

test('every default is a valid value', () => {
  for (const values of [DEFAULTS, PROTOCOLS.standard, PROTOCOLS.published])
    expect(specSchema.partial().parse(values)).toEqual(values);
});

test('a stored spec gets the settings that it lacks, and keeps its own', () => {
  const stored = {
    testLimit: null,
    protocol: 'published',
    dataset: 'mine',
    model: 'copy',
    brackets: 'strip',
  } as const;
  const spec = completeSpec(stored, {
    epochs: 0,
    batchSize: 1,
    learningRate: 1,
    warmupSteps: 0,
    clipNorm: 0,
  });
  expect(Object.keys(spec)).toEqual(ALL_SETTING_NAMES);
  expect(spec).toMatchObject({ ...stored, testDataset: 'mine', maxNewTokens: 19, beams: 1, epochs: 0 });
});
