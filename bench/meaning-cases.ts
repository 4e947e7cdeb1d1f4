// Sentences whose meaning is known: wrong ones made by rule from VQuAnDa's references, and ParaQA's paraphrases.
import { bracketedAnswer, isList } from '../lib/datasets/answers.ts';
import { stripBrackets } from '../lib/datasets/filling.ts';
import { normalize } from '../lib/datasets/text.ts';
import type { Row } from '../lib/domain/dataset.ts';
import type { ScoredExample } from '../lib/metrics/metric.ts';
import { grouped } from '../lib/platform/grouped.ts';
import { type Random, seededRandom, shuffled } from '../lib/platform/random.ts';

/** A row's first reference, cut at its answer. */
interface Statement {
  before: string;
  answer: string;
  after: string;
  query: string;
}

/** Swapping the two sides of these leaves a sentence true, or may. */
const SYMMETRIC =
  /spouse|wife|husband|partner|relat|sister|sibling|brother|neighbo|border|associat|affiliat|rival|opponent|similar|colleague|friend|family|also|same|near|name|junction|meaning/i;

function statementOf({ references: [sentence = ''], query = '' }: Row): Statement[] {
  const span = bracketedAnswer(sentence);
  // VQuAnDa writes `[answer]` for a long list.
  if (!span || span.answer === 'answer') return [];
  return [
    { before: sentence.slice(0, span.start), answer: span.answer, after: sentence.slice(span.end), query },
  ];
}

const isYesOrNo = ({ answer }: Statement): boolean => /^(yes|no)$/i.test(answer);
const isCount = ({ query }: Statement): boolean => /\bCOUNT\(/i.test(query);

/** Only the verb next to the answer, which is that of the main clause. */
function negated(statement: Statement): string | undefined {
  const { before, answer, after } = statement;
  if (isYesOrNo(statement)) return undefined;
  if (/\b(is|are|was|were) $/.test(before) && (/^\s*\.?$/.test(after) || before === 'There are '))
    return `${before}not ${answer}${after}`;
  if (before === '' && /^ (is|are|was|were) /.test(after)) return answer + after.replace(/^ \w+/, '$& not');
  return undefined;
}

/** Answers of one kind could stand in each other's place: counts, or the same end of the same relation. */
function kindOf(statement: Statement): string | undefined {
  if (isCount(statement)) return /^\d+$/.test(statement.answer) ? 'count' : undefined;
  if (isYesOrNo(statement)) return undefined;
  const link = /\?uri <[^>]*\/(?:ontology|property)\/\w+>|\/(?:ontology|property)\/\w+> \?uri/.exec(
    statement.query,
  )?.[0];
  return link && `${link.replace(/(ontology|property)\//, '')} ${isList(statement.answer)}`;
}

function withAnotherAnswer(
  statement: Statement,
  ofItsKind: readonly Statement[],
  random: Random,
): string | undefined {
  const { before, answer, after } = statement;
  const wordsOf = (text: string): string[] => normalize(text).match(/[\p{L}\p{N}]+/gu) ?? [];
  // With no word in common, it is not the same answer under a longer name.
  const own = new Set(wordsOf(answer));
  const others = ofItsKind.filter((other) => !wordsOf(other.answer).some((word) => own.has(word)));
  const other = others[Math.floor(random() * others.length)];
  return other && before + other.answer + after;
}

/** "The R of S is O" and "O is the R of S", where the query has that one relation and S is a name. */
function swapped(statement: Statement): string | undefined {
  const { before, answer, after, query } = statement;
  const relations = query.match(/\/(ontology|property)\/\w+>/g) ?? [];
  if (relations.length !== 1 || isCount(statement) || isYesOrNo(statement) || isList(answer))
    return undefined;
  const [, start, subject, end] =
    /^(The [a-z ]+? of )((?:the )?\p{Lu}.*)( (?:is|was) )$/u.exec(/^\s*\.?$/.test(after) ? before : '') ??
    /^( (?:is|was) the [a-z ]+? of )((?:the )?\p{Lu}.*?)(\s*\.?)$/u.exec(before === '' ? after : '') ??
    [];
  if (!subject || SYMMETRIC.test(start! + relations[0]) || normalize(subject).includes(normalize(answer)))
    return undefined;
  return before === '' ? subject + start + answer + end : start + answer + end + subject + after;
}

function paraphrase({ references: [first = '', ...others] }: Row, random: Random): ScoredExample[] {
  const letters = (text: string): string => normalize(text).replace(/[^\p{L}\p{N}]/gu, '');
  const differing = others.filter((other) => letters(other) !== letters(first));
  const other = differing[Math.floor(random() * differing.length)];
  return other && bracketedAnswer(first)?.answer !== 'answer'
    ? [{ hypothesis: other, references: [first] }]
    : [];
}

/** At most `size` of each kind, in their own case and without brackets. A larger sample starts with the smaller one. */
export function meaningCases(
  data: Record<'vquanda' | 'paraqa', readonly Row[]>,
  { size, seed }: { size: number; seed: number },
): Record<string, ScoredExample[]> {
  const random = seededRandom('meaning', seed);
  const statements = data.vquanda.flatMap(statementOf);
  const byKind = grouped(statements, kindOf);
  byKind.delete(undefined);
  const made = (rule: (statement: Statement) => string | undefined): ScoredExample[] =>
    statements.flatMap((statement) => {
      const hypothesis = rule(statement);
      return hypothesis
        ? [{ hypothesis, references: [statement.before + statement.answer + statement.after] }]
        : [];
    });
  const all = {
    paraphrase: data.paraqa.flatMap((row) => paraphrase(row, random)),
    negated: made(negated),
    'another answer': made((statement) =>
      withAnotherAnswer(statement, byKind.get(kindOf(statement)) ?? [], random),
    ),
    swapped: made(swapped),
  };
  const sample = (cases: ScoredExample[]): ScoredExample[] =>
    shuffled(cases, random)
      .slice(0, size)
      .map(({ hypothesis, references }) => ({
        hypothesis: stripBrackets(hypothesis),
        references: references.map(stripBrackets),
      }));
  return Object.fromEntries(Object.entries(all).map(([kind, cases]) => [kind, sample(cases)]));
}
