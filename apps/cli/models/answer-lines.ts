// The lines that `verbalize --file` writes: one for each row, so that counting them says where to go on.
import { singleSpaced } from '../../../lib/datasets/text.ts';
import { csvLine } from '../../../lib/reports/formats/csv.ts';
import type { Answered } from './answer-rows.ts';

const COLUMNS = [
  'row',
  'question',
  'answer',
  'text',
  'template',
  'stopReason',
  'damaged',
  'skipped',
] as const;

export type AnswerRecord = Record<(typeof COLUMNS)[number], string | number | boolean | null>;

export interface LineFormat {
  header: string;
  line: (record: AnswerRecord) => string;
}

export const CSV: LineFormat = {
  header: csvLine(COLUMNS),
  line: (record) =>
    csvLine(
      COLUMNS.map((name) => record[name]).map((it) => (typeof it === 'string' ? singleSpaced(it) : it)),
    ),
};

export const JSON_LINES: LineFormat = { header: '', line: (record) => `${JSON.stringify(record)}\n` };

export function recordOf({ row, input, output, skipped }: Answered): AnswerRecord {
  return {
    row,
    question: input.question,
    answer: input.answer,
    text: output?.text ?? null,
    template: output?.template ?? null,
    stopReason: output?.stopReason ?? null,
    damaged: output && (output.damaged ?? false),
    skipped,
  };
}
