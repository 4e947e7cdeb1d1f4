import { stringify } from 'yaml';
import { builtinCredit } from '../datasets/builtin.ts';
import type { Experiment } from '../domain/experiment.ts';
import { MARKERS } from '../domain/marked-text.ts';
import type { Spec } from '../domain/spec.ts';
import { metricsIn } from '../metrics/scores.ts';
import { parseHubName } from '../models/pretrained/names.ts';
import { share } from './formats/grid.ts';

/** Indented and not fenced, so that no name in it can end the block. */
function asData(value: object): string {
  return stringify(value).trimEnd().replace(/^/gm, '    ');
}

function usage({ masking, beams, maxNewTokens }: Spec): string {
  const withSubject = masking === 'answer+entity';
  const source = {
    none: `question + " ${MARKERS.separator} " + answer`,
    target: `question + " ${MARKERS.separator} " + answer`,
    answer: 'question',
    'answer+entity': `question.replace(subject, "${MARKERS.entity}")`,
  }[masking];
  const fields = `question, answer${withSubject ? ', subject' : ''}`;
  return `import json
import re
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

folder = "."
tokenizer = AutoTokenizer.from_pretrained(folder)
model = AutoModelForSeq2SeqLM.from_pretrained(folder)
with open(f"{folder}/verbalab.json") as manifest:
    prefix = json.load(manifest)["sourcePrefix"]


def fill(template, question, answer, subject=""):
    fillers = {"${MARKERS.answer}": answer, "${MARKERS.answers}": answer, "${MARKERS.entity}": subject, "${MARKERS.separator}": ""}
    text, needs_space = "", False
    for piece in re.split(f"({'|'.join(map(re.escape, fillers))})", template):
        is_placeholder = piece in fillers
        written = fillers[piece] if is_placeholder else piece.lower()
        text += " " + written if is_placeholder and needs_space else written
        if written:
            needs_space = is_placeholder or written[-1].isalnum() or written[-1] in ",;"
    if not {"[", "]"} & set(question + answer):
        text = text.replace("[", "").replace("]", "")
    return " ".join(text.split())


def verbalize(${fields}):
    ${fields} = (" ".join(text.lower().split()) for text in (${fields}))
    inputs = tokenizer(prefix + ${source}, return_tensors="pt")
    ids = model.generate(**inputs, num_beams=${beams}, max_new_tokens=${maxNewTokens})
    return fill(tokenizer.decode(ids[0], skip_special_tokens=True), ${fields})


print(verbalize("What is the capital of Ghana?", "Accra"${withSubject ? ', "Ghana"' : ''}))`;
}

/** The README.md of an exported model, in the hub's format. */
export function modelCard({ id, spec, scores, rows, diagnostics, training, provenance }: Experiment): string {
  const base = parseHubName(spec.model);
  const isTransformers = base !== null || spec.model.startsWith('/');
  const header = {
    ...(isTransformers && { library_name: 'transformers' }),
    ...(base && { base_model: base.id }),
    tags: ['answer-verbalization', 'text2text-generation', 'verbalab'],
  };
  const credits = [...new Set([spec.dataset, spec.testDataset])].flatMap((name) => builtinCredit(name) ?? []);
  const sections = [
    `---\n${stringify(header)}---`,
    '# A model for answer verbalization',
    'Given a question and its raw answer, it writes a full sentence in lower case. It was trained with verbalab.',
    isTransformers
      ? `## Use\n\n\`\`\`python\n${usage(spec)}\n\`\`\``
      : 'This is a baseline with an architecture of its own, which transformers cannot load.',
    '## Scores',
    `On ${rows} test rows. ${share(100 * diagnostics!.statesAnswer)} of the outputs state the answer exactly, and ` +
      `${share(100 * diagnostics!.truncated)} were cut short.`,
    [
      '| metric | score | signature |',
      '| --- | --: | --- |',
      ...metricsIn(scores!).map(
        (name) =>
          `| ${name} | ${scores![name]!.score.toFixed(2)} | \`${scores![name]!.signature.replaceAll('|', '\\|')}\` |`,
      ),
    ].join('\n'),
    '## Recipe',
    'As a sweep file, this runs the experiment again:',
    asData({ base: spec }),
    '## Provenance',
    asData({ experiment: id, examples: training?.examples, steps: training?.steps, ...provenance }),
    ...credits.map((credit) => `Data: ${credit}.`),
  ];
  return `${sections.join('\n\n')}\n`;
}
