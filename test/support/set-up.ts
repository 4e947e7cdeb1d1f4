import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { installEngines } from '../../lib/engine/runtime/engines.ts';
import { DEVICE, ENGINES } from './models.ts';

/** Before any test's time limit starts. */
export default async function setUp() {
  for (const engine of ENGINES) await installEngines(engine, DEVICE, console.error);
  const templates = mkdtempSync(join(tmpdir(), 'verbalab-templates-'));
  process.env.VERBALAB_TEST_TEMPLATES = templates;
  return () => rmSync(templates, { recursive: true });
}
