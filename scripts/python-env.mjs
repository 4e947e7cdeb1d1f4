// Installs the Python oracles and benchmark peers into a folder of their own, and prints its interpreter.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const requirements = join(root, 'bench', 'peers', 'requirements.txt');
const folder = join(root, '.venv');
const python = join(folder, 'bin', 'python');
const installed = join(folder, 'requirements.txt');

const USED = `import nltk, pandas, sacrebleu
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, BartForConditionalGeneration, T5ForConditionalGeneration`;

if (!existsSync(installed) || !readFileSync(installed).equals(readFileSync(requirements))) {
  console.error(`installing PyTorch and the other Python peers in ${folder}`);
  const toStandardError = { stdio: ['ignore', 2, 2] };
  if (!existsSync(python)) execFileSync('python3', ['-m', 'venv', folder], toStandardError);
  const install = ['-m', 'pip', 'install', '--quiet', '--no-compile', '--requirement', requirements];
  execFileSync(python, install, toStandardError);
  // Importing compiles the part that is used, and -I keeps the result even under PYTHONDONTWRITEBYTECODE.
  execFileSync(python, ['-I', '-c', USED], toStandardError);
  writeFileSync(installed, readFileSync(requirements));
}
console.log(python);
