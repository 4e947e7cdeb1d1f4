import { readdir } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { UnavailableError } from '../../system/errors.ts';
import { hashFile } from '../../system/file-hash.ts';
import { packagePath } from '../../system/paths.ts';
import { BINDING_PACKAGE } from './pins.ts';
import { COMPILER, findTool, NPM, TAR } from './tools.ts';

export const HOOKS_SOURCE = packagePath('lib', 'engine', 'runtime', 'native', 'session-hooks.cc');

export const BINDING_FILE = join('tensorflow', 'tfjs_binding.node');

/** Unpacks the pinned binding's sources into `scratch`. None of the package's scripts run. */
export async function fetchBindingSources(scratch: string): Promise<void> {
  const [npm, tar] = await Promise.all([findTool(NPM), findTool(TAR)]);
  await npm.run(
    ['pack', '--ignore-scripts', '--dry-run=false', '--pack-destination=.', BINDING_PACKAGE.spec],
    {
      cwd: scratch,
    },
  );
  const archive = (await readdir(scratch)).find((name) => name.endsWith('.tgz'))!;
  if ((await hashFile(join(scratch, archive), 'sha512')).digest('base64') !== BINDING_PACKAGE.sha512) {
    throw new UnavailableError(`the ${BINDING_PACKAGE.spec} that npm got does not have the pinned checksum`);
  }
  await tar.run(['-xzf', archive, '--strip-components=2', 'package/binding'], { cwd: scratch });
}

/** Builds on Node-API alone, so one binding serves every version of Node. */
export async function compileBinding(scratch: string, folder: string): Promise<void> {
  const compiler = await findTool(COMPILER);
  const libraries = join(folder, 'tensorflow');
  const nodeHeaders = join(dirname(createRequire(import.meta.url).resolve('node-api-headers')), 'include');
  const compile = [
    '-c',
    '-std=c++17',
    '-O1',
    '-fPIC',
    '-w',
    `-I${join(libraries, 'include')}`,
    `-I${nodeHeaders}`,
  ];
  const redirected = [
    '-DNODE_GYP_MODULE_NAME=tfjs_binding',
    '-DTF_LoadSessionFromSavedModel=LoadConfiguredSession',
    '-DTF_SessionRun=RunTracedSession',
  ];
  await Promise.all([
    compiler.run([...compile, HOOKS_SOURCE], { cwd: scratch }),
    ...['tfjs_backend.cc', 'tfjs_binding.cc'].map((source) =>
      compiler.run([...compile, ...redirected, source], { cwd: scratch }),
    ),
  ]);
  const link =
    process.platform === 'darwin'
      ? [
          '-ltensorflow_cc.2',
          '-ltensorflow_framework.2',
          '-Wl,-rpath,@loader_path',
          '-undefined',
          'dynamic_lookup',
        ]
      : ['-l:libtensorflow_cc.so.2', '-l:libtensorflow_framework.so.2', '-Wl,-rpath,$ORIGIN'];
  const objects = ['session-hooks.o', 'tfjs_backend.o', 'tfjs_binding.o'];
  await compiler.run(
    ['-shared', '-pthread', ...objects, `-L${libraries}`, ...link, '-o', join(folder, BINDING_FILE)],
    {
      cwd: scratch,
    },
  );
}
