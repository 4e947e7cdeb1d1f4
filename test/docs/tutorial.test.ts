import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { hubName } from '../../lib/models/pretrained/names.ts';
import { packagePath } from '../../lib/platform/paths.ts';
import { openStore } from '../../lib/store/database/open.ts';
import { modelFixture } from '../support/models.ts';
import { homeWithDatabase } from '../support/new-home.ts';
import { hasPython } from '../support/python.ts';
import { installPacked, link, setUpExporter } from '../verbalizer/packed.ts';

test.skipIf(!hasPython)('the tutorial leads from a CSV to a program', { timeout: 900_000 }, async () => {
  const folder = mkdtempSync(join(tmpdir(), 'verbalab-tutorial-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  symlinkSync(packagePath('examples'), join(folder, 'examples'));
  mkdirSync(join(folder, 'node_modules', '.bin'), { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{}');
  const command = `#!/bin/sh\nexec "${process.execPath}" "${packagePath('dist/apps/cli/main.js')}" "$@"\n`;
  writeFileSync(join(folder, 'node_modules', '.bin', 'verbalab'), command, { mode: 0o755 });
  // These stand for the tutorial's `npm pack` and `npm install`, which the script passes over.
  installPacked(folder);
  link('@huggingface/transformers', await setUpExporter(), folder);
  // A tiny T5 stands in the cache as t5-small.
  const snapshot = join(
    folder,
    'hub',
    'models--google-t5--t5-small',
    'snapshots',
    hubName('t5-small').revision,
  );
  cpSync(modelFixture('tiny-t5'), snapshot, { recursive: true });
  // The real one's config leaves this to its default.
  const config = join(snapshot, 'config.json');
  writeFileSync(config, readFileSync(config, 'utf8').replace(/"num_decoder_layers": \d+,/, ''));

  const blocks = [
    ...readFileSync(packagePath('docs', 'tutorial.md'), 'utf8').matchAll(/^```sh\n(.*?)^```/gms),
  ];
  const store = {
    VERBALAB_HOME: await homeWithDatabase(),
    VERBALAB_SERVER: '',
    VERBALAB_ARTIFACTS: '',
    DATABASE_URL: '',
    REDIS_URL: '',
  };
  // Held open, so that each command need not start the database anew.
  const held = await openStore({ home: store.VERBALAB_HOME, databaseUrl: '', redisUrl: '', artifacts: '' });
  onTestFinished(() => held.close().then(() => rmSync(store.VERBALAB_HOME, { recursive: true })));
  const script = [
    'npm() { :; }\n',
    // On t5-small's recipe the tiny one would write nothing to compare.
    ...blocks.map(([, code]) =>
      code!.replace(/epochs: 3.*0\.001/, 'epochs: 15, batchSize: 16, learningRate: 0.02'),
    ),
    'cd ..; npx verbalab verbalize "$experiment" "Who founded Škoda Auto?" "Václav Klement"',
  ];
  const { stdout } = await promisify(execFile)('sh', ['-ec', script.join('')], {
    cwd: folder,
    env: {
      ...process.env,
      ...store,
      HF_HUB_CACHE: join(folder, 'hub'),
      HF_HUB_OFFLINE: '1',
      npm_config_offline: 'true',
    },
  });

  expect(stdout).toContain('Stored 160 rows as the train split of quiz');
  expect(stdout).toMatch(/t5-small +target +copy.* p[=<>]/);
  expect(readFileSync(join(folder, 'masking.tex'), 'utf8')).toContain('target over none');
  expect(readFileSync(join(folder, 'quiz-model', 'README.md'), 'utf8')).toMatch(
    /model: t5-small\n +dataset: quiz\n +masking: target/,
  );
  expect(readFileSync(join(folder, 'sentences.csv'), 'utf8')).toMatch(/\n40,.*\r\n$/);
  expect(stdout).toContain('for 22 of 22 questions');
  const [ofProgram, ofServer] = stdout.split('\n').slice(-3);
  expect(ofProgram).toMatch(/\S/);
  expect(ofProgram).toBe(ofServer);
});
