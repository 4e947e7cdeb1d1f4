// The programs that set-up calls, each with what to do when it is missing.
import { execFile } from 'node:child_process';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf, UnavailableError } from '../../platform/errors.ts';

export interface Tool {
  name: string;
  /** Ways to start it, of which the first that answers is used. */
  commands: readonly (readonly string[])[];
  fix: string;
  /** What it sets up, where that is no engine. */
  purpose?: string;
  /** An earlier version is passed over. */
  oldest?: { version: string; fix: string };
}

export const PIP: Tool = {
  name: 'pip',
  commands: [['python3', '-m', 'pip'], ['pip3'], ['pip']],
  fix: 'the engines are published only in Python wheels, which pip downloads: apt install python3-pip',
  // Before it, pip keeps only the last of several --platform flags, and finds no wheel.
  oldest: { version: '20.3', fix: 'python3 -m pip install --user --upgrade pip' },
};

export const COMPILER: Tool = {
  name: 'a C++ compiler',
  commands: process.env.CXX ? [process.env.CXX.split(' ')] : [['g++'], ['clang++'], ['c++']],
  fix: 'apt install g++ (on macOS: xcode-select --install), or set CXX',
};

export const NPM: Tool = { name: 'npm', commands: [['npm']], fix: 'it comes with Node.js' };

export const TAR: Tool = { name: 'tar', commands: [['tar']], fix: 'apt install tar' };

export const nodeHeaders = (): string =>
  join(dirname(createRequire(import.meta.url).resolve('node-api-headers')), 'include');

export interface FoundTool {
  version: string;
  run(args: readonly string[], options: { cwd: string; env?: NodeJS.ProcessEnv }): Promise<void>;
}

const execute = promisify(execFile);

export async function findTool({
  name,
  commands,
  fix,
  oldest,
  purpose = 'an engine',
}: Tool): Promise<FoundTool> {
  let problem = `${name} is needed to set up ${purpose} and was not found; ${fix}`;
  for (const [program, ...leading] of commands) {
    const answer = await execute(program!, [...leading, '--version']).catch(() => null);
    if (!answer) continue;
    const version = /\d+\.\d+(\.\d+)?/.exec(answer.stdout)?.[0] ?? '';
    if (oldest && version && version.localeCompare(oldest.version, 'en', { numeric: true }) < 0) {
      problem = `${name} ${version} is too old to set up ${purpose}, which takes ${oldest.version} or newer: ${oldest.fix}`;
      continue;
    }
    return {
      version,
      async run(args, options) {
        await execute(program!, [...leading, ...args], options).catch((error: { stderr?: string }) => {
          const lastLines = error.stderr?.trim().split('\n').slice(-4).join('\n') || messageOf(error);
          throw new UnavailableError(`${name} failed: ${lastLines}`);
        });
      },
    };
  }
  throw new UnavailableError(problem);
}
