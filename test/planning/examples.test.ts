import { readdirSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { expect, test } from 'vitest';
import { BUILTIN_NAMES, builtinVersion } from '../../lib/datasets/builtin.ts';
import { parseSweep } from '../../lib/domain/sweep.ts';
import { planSweep } from '../../lib/planning/plan.ts';
import { readSweepFile } from '../../lib/planning/sweep-file.ts';
import { packagePath } from '../../lib/platform/paths.ts';

const files = readdirSync(packagePath('examples'), { recursive: true, encoding: 'utf8' }).filter((file) =>
  file.endsWith('.yaml'),
);
const catalog = {
  versions: new Map(BUILTIN_NAMES.map((name) => [name, builtinVersion(name)!])),
  statistics: new Map(),
  uploads: [],
  endpoints: [{ model: 'endpoint:local', revision: 'small' }],
};

// The docs call a sweep by its file's name.
test.each(files)('%s plans without a warning, under the name of its file', async (file) => {
  const sweep = parseSweep(readSweepFile(readFileSync(packagePath('examples', file))));
  expect(await planSweep(sweep, catalog)).toMatchObject({ name: basename(file, '.yaml'), warnings: [] });
});
