// Hugging Face's exporter, and the runtime on which an export is checked. Both go into the cache on first use.
import { execFile } from 'node:child_process';
import { readdir, symlink, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { install, type Installation } from '../../engine/runtime/install.ts';
import { findTool, NPM, type Tool } from '../../engine/runtime/tools.ts';
import { messageOf, UnavailableError } from '../../platform/errors.ts';
import { makeFolder } from '../../platform/folders.ts';
import { expandPath } from '../../platform/paths.ts';
import type { Library } from '../library.ts';

type Report = (message: string) => void;

const TORCH = '2.16.0';
const EXPORTER = [
  'optimum-onnx==0.1.0',
  'optimum==2.1.0',
  'transformers==4.57.6',
  'tokenizers==0.22.2',
  'huggingface-hub==0.36.2',
  'onnx==1.24.0',
  'onnxruntime==1.32.0',
];
const RUNTIME = { name: '@huggingface/transformers', version: '4.3.2' };

const PYTHON_FILE = join('python', 'bin', 'python');
/** PyTorch's own folders, and the CUDA libraries without which PyPI's build does not start. */
const OF_TORCH = /^(torch|torchgen|functorch|triton|nvidia|cuda)(-.*)?$|^(nvidia|cuda)_/;

function pythonTool(): Tool {
  const fix = 'apt install python3 python3-venv, or name one in VERBALAB_PYTHON';
  return {
    name: 'Python',
    commands: [[expandPath(process.env.VERBALAB_PYTHON || 'python3')]],
    purpose: 'the ONNX exporter',
    fix,
    oldest: { version: '3.11', fix },
  };
}

const execute = promisify(execFile);

const PROBE = `import importlib.metadata as metadata, json, os, sys
torch = next(iter(metadata.distributions(name="torch")), None)
print(json.dumps([sys.executable, "%d.%d" % sys.version_info[:2], torch and torch.version, torch and os.path.realpath(torch.locate_file(""))]))`;

interface Python {
  program: string;
  version: string;
  /** The folder of its packages, where those hold the pinned PyTorch. */
  lender: string | null;
}

async function findPython(tool: Tool): Promise<Python> {
  await findTool(tool);
  const { stdout } = await execute(tool.commands[0]![0]!, ['-I', '-c', PROBE]);
  const [program, version, torch, packages] = JSON.parse(stdout) as [string, string, string | null, string];
  return { program, version, lender: torch?.split('+')[0] === TORCH ? packages : null };
}

/** Only PyTorch is lent, and from outside the environment, where pip changes nothing. */
async function borrowTorch(staged: string, lender: string, version: string): Promise<void> {
  await makeFolder(join(staged, 'borrowed'));
  for (const name of (await readdir(lender)).filter((it) => OF_TORCH.test(it)))
    await symlink(join(lender, name), join(staged, 'borrowed', name));
  const packages = join(staged, 'python', 'lib', `python${version}`, 'site-packages');
  await writeFile(join(packages, 'borrowed.pth'), '../../../../borrowed\n');
}

async function installPackages(staged: string, scratch: string, hasTorch: boolean): Promise<void> {
  const commands = [[join(staged, PYTHON_FILE), '-I', '-m', 'pip']];
  const pip = await findTool({ ...pythonTool(), name: 'pip', commands, oldest: undefined });
  const add = (...args: string[]): Promise<void> =>
    pip.run(['install', '--quiet', '--no-user', '--no-compile', '--only-binary=:all:', ...args], {
      cwd: scratch,
      env: { ...process.env, TMPDIR: scratch },
    });
  try {
    // PyPI has no such build, but PyTorch's own index does. Once installed, it meets the pin below.
    if (!hasTorch) await add('--no-deps', `torch==${TORCH}+cpu`).catch(() => undefined);
    await add(`torch==${TORCH}`, ...EXPORTER);
  } catch (error) {
    throw new UnavailableError(
      `could not install the ONNX exporter. pip's own settings apply, such as PIP_INDEX_URL. ${messageOf(error)}`,
    );
  }
}

/** Gives the interpreter that has it. */
export async function installExporter(report: Report): Promise<string> {
  const tool = pythonTool();
  const { program, version, lender } = await findPython(tool);
  const installation: Installation = {
    title: 'the ONNX exporter',
    name: 'optimum-onnx',
    file: PYTHON_FILE,
    platforms: [],
    wheels: [],
    recipe: [TORCH, ...EXPORTER, version, lender ?? ''],
    tool,
    async build({ staged, scratch }) {
      const python = await findTool({ ...tool, commands: [[program]] });
      await python
        .run(['-I', '-m', 'venv', join(staged, 'python')], { cwd: scratch })
        .catch((error: unknown) => {
          throw new UnavailableError(`could not make a Python environment; ${tool.fix}. ${messageOf(error)}`);
        });
      if (lender) await borrowTorch(staged, lender, version);
      report(
        lender
          ? `installing optimum-onnx, on the PyTorch in ${lender}`
          : `installing optimum-onnx and PyTorch ${TORCH}, which takes minutes and up to 6 GB`,
      );
      await installPackages(staged, scratch, lender !== null);
    },
  };
  return join(await install(installation, report), PYTHON_FILE);
}

/** Gives a folder whose `node_modules` holds it. Its install script fetches only CUDA's extras, and is not run. */
export function installRuntime(report: Report): Promise<string> {
  const tool = { ...NPM, purpose: 'the ONNX runtime' };
  const installation: Installation = {
    title: RUNTIME.name,
    name: 'transformers-js',
    file: join('node_modules', RUNTIME.name, 'package.json'),
    platforms: [],
    wheels: [],
    recipe: [RUNTIME.version, process.platform, process.arch],
    tool,
    async build({ staged }) {
      const dependencies = { [RUNTIME.name]: RUNTIME.version };
      await writeFile(join(staged, 'package.json'), JSON.stringify({ private: true, dependencies }));
      const flags = ['--ignore-scripts', '--no-audit', '--no-fund', '--dry-run=false', '--global=false'];
      await (await findTool(tool)).run(['install', ...flags, `--prefix=${staged}`], { cwd: staged });
    },
  };
  return install(installation, report);
}

export function libraryIn(runtimeFolder: string): Library {
  return createRequire(join(runtimeFolder, 'package.json'))(RUNTIME.name) as Library;
}
