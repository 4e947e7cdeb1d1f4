// The programs of the metrics that need a model, on tiny checkpoints, for check:cuda.
import type { Backend } from '../lib/engine/backend.ts';
import { folderFiles, type ModelFiles } from '../lib/models/checkpoints/files.ts';
import { openBertScore } from '../lib/models/scorers/bert-score/judge.ts';
import { openEntailment } from '../lib/models/scorers/entailment/judge.ts';
import { packagePath } from '../lib/platform/paths.ts';

const tiny = (name: string): ModelFiles => folderFiles(packagePath('test', 'fixtures', 'scorers', name));

export async function runScorers(backend: Backend, begin: (program: string) => void): Promise<void> {
  const options = { backend: async () => backend, report: () => {} };
  const examples = [{ hypothesis: 'she wrote it.', references: ['it is by her.'] }];
  begin('bertScore');
  (await openBertScore(tiny('tiny-roberta'), { signature: '', layer: 2 }, options)).score(examples);
  begin('entailment');
  (await openEntailment(tiny('tiny-mnli'), '', options)).score(examples);
}
