/** The package as npm would install it, without a registry: its dependencies are links. */
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { vi } from 'vitest';
import { packagePath } from '../../lib/platform/paths.ts';
import { installExporter, installRuntime } from '../../lib/verbalizer/exporter/set-up.ts';
import { pythonPath } from '../support/python.ts';

/** On the oracles' PyTorch, for this process and its children. Gives the `node_modules` of the runtime. */
export async function setUpExporter() {
  vi.stubEnv('VERBALAB_PYTHON', pythonPath());
  await installExporter(console.error);
  return join(await installRuntime(console.error), 'node_modules');
}

export function link(name: string, modules: string, project: string) {
  mkdirSync(join(project, 'node_modules', '@huggingface'), { recursive: true });
  symlinkSync(join(modules, name), join(project, 'node_modules', name));
}

/** With the one dependency that `verbalab/verbalizer` may use. */
export function installPacked(project: string) {
  // From a copy without scripts, since `prepare` would build again under the other tests.
  const { scripts: _, ...manifest } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));
  const copy = mkdtempSync(join(project, 'copy-'));
  for (const path of manifest.files) cpSync(packagePath(path), join(copy, path), { recursive: true });
  writeFileSync(join(copy, 'package.json'), JSON.stringify(manifest));
  const archive = execFileSync('npm', ['pack', '--silent'], { cwd: copy, encoding: 'utf8' }).trim();
  const installed = join(project, 'node_modules', 'verbalab');
  mkdirSync(installed, { recursive: true });
  execFileSync('tar', ['-xf', join(copy, archive), '--strip-components=1'], { cwd: installed });
  rmSync(copy, { recursive: true });
  link('@huggingface/tokenizers', packagePath('node_modules'), project);
}
