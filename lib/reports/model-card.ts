import { stringify } from 'yaml';
import { builtinCredit } from '../datasets/builtin.ts';
import type { Experiment } from '../domain/experiment.ts';
import type { Spec } from '../domain/spec.ts';
import { isRating, scoreNamesIn } from '../metrics/descriptions.ts';
import { parseHubName } from '../models/pretrained/names.ts';
import { cardPython, type FolderKind } from './card-python.ts';
import { share } from './formats/grid.ts';

/** Indented and not fenced, so that no name in it can end the block. */
function asData(value: object): string {
  return stringify(value).trimEnd().replace(/^/gm, '    ');
}

const fenced = (language: string, code: string): string => `\`\`\`${language}\n${code}\n\`\`\``;

function usage(id: Experiment['id'], spec: Spec, kind: FolderKind): string[] {
  const subject = spec.masking === 'answer+entity' ? ", subject: 'Ghana'" : '';
  const javaScript = [
    "import { loadVerbalizer } from 'verbalab/verbalizer';",
    '',
    "const verbalizer = await loadVerbalizer('./onnx-model');",
    `const asked = { question: 'What is the capital of Ghana?', answer: 'Accra'${subject} };`,
    'console.log((await verbalizer.verbalize(asked)).text);',
  ];
  const inJavaScript = [
    `\`verbalab export ${id} onnx-model --format onnx\` writes a folder for Node or a browser, with ` +
      '`@huggingface/transformers` installed:',
    fenced('js', javaScript.join('\n')),
  ];
  const forPython = kind.adapter
    ? `\`verbalab export ${id} my-model\` writes the LoRA adapter, which peft loads onto its base model. With ` +
      '`--merge` it writes a whole model, which transformers loads alone.'
    : `\`verbalab export ${id} my-model\` writes a folder for Python.`;
  return [
    '## Use',
    ...(kind.decoderOnly ? [] : inJavaScript),
    `${forPython} The model needs its text prepared and its answer filled in as in the experiment, which this does:`,
    fenced('python', cardPython(spec, kind)),
  ];
}

/** The README.md of an exported model, in the hub's format. */
export function modelCard(
  { id, spec, scores, rows, diagnostics, training, provenance }: Experiment,
  kind: FolderKind = {},
): string {
  const base = parseHubName(spec.model);
  const isTransformers = base !== null || spec.model.startsWith('/');
  const header = {
    ...(isTransformers && { library_name: kind.adapter ? 'peft' : 'transformers' }),
    ...(base && { base_model: base.id }),
    tags: ['answer-verbalization', kind.decoderOnly ? 'text-generation' : 'text2text-generation', 'verbalab'],
  };
  const credits = [...new Set([spec.dataset, spec.testDataset])].flatMap((name) => builtinCredit(name) ?? []);
  const sections = [
    `---\n${stringify(header)}---`,
    '# A model for answer verbalization',
    `Given a question and its raw answer, it writes a full sentence${spec.case === 'keep' ? '' : ' in lower case'}. ${spec.epochs > 0 ? 'It was trained with verbalab' : 'It was run with verbalab, and not trained'}.`,
    ...(isTransformers
      ? usage(id, spec, kind)
      : ['This is a baseline with an architecture of its own, which transformers cannot load.']),
    '## Scores',
    `On ${rows} test rows. ${share(100 * diagnostics!.statesAnswer)} of the outputs state the answer exactly, and ` +
      `${share(100 * diagnostics!.truncated)} were cut short.`,
    [
      '| metric | score | signature |',
      '| --- | --: | --- |',
      ...scoreNamesIn([scores])
        .filter((name) => !isRating(name))
        .map(
          (name) =>
            `| ${name} | ${scores![name]!.score.toFixed(2)} | \`${scores![name]!.signature.replaceAll('|', '\\|')}\` |`,
        ),
    ].join('\n'),
    '## Recipe',
    'As a sweep file, this runs the experiment again:',
    asData({ base: spec }),
    '## Provenance',
    asData({
      experiment: id,
      examples: training?.examples,
      steps: training?.steps,
      keptEpoch: training?.keptEpoch,
      stoppedAfterEpoch: training?.stoppedAfterEpoch,
      ...provenance,
    }),
    ...credits.map((credit) => `Data: ${credit}.`),
  ];
  return `${sections.join('\n\n')}\n`;
}
