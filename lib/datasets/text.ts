export interface Span {
  start: number;
  end: number;
}

export function singleSpaced(text: string): string {
  return text.replace(/\s{2,}|[^\S ]/g, ' ').trim();
}

/** Text as it is compared, and by default as models read it and as it is scored. */
export function normalize(text: string): string {
  return singleSpaced(text.toLowerCase());
}

/** The place in a text of a span of its lower-cased form, which is longer by one for each "İ". */
export function spanInOwnCase(text: string, { start, end }: Span): Span {
  const own = (position: number): number => {
    let at = 0;
    for (let lower = 0; lower < position; at++) lower += text[at]!.toLowerCase().length;
    return at;
  };
  return { start: own(start), end: own(end) };
}

/** Equal for two spellings of one question that differ in case, spacing or the closing mark. */
export function questionKey(question: string): string {
  const text = normalize(question);
  let end = text.length;
  while (end > 0 && ' ?.!？。'.includes(text[end - 1]!)) end--;
  return text.slice(0, end);
}

export function foldAccents(text: string): string {
  return text.normalize('NFD').replace(/\p{M}/gu, '');
}

// Scripts that do not set their words apart have a possible word boundary everywhere.
const WORD_CHARACTER =
  /^(?![\p{sc=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}])[\p{L}\p{N}\p{M}]/u;

function splitsWord(text: string, position: number): boolean {
  if (position === 0 || position === text.length) return false;
  const before = text[position - 1]!;
  const after = text[position]!;
  if (before === ' ' || after === ' ') return false;
  if (WORD_CHARACTER.test(before) && WORD_CHARACTER.test(after)) return true;
  // "5" is not a word of "3.5" or "5,000".
  const insideNumber = /\d[.,]\d/;
  return insideNumber.test(text.slice(Math.max(0, position - 2), position + 2));
}

/** Undoes a word processor's quotes and dashes, which may reach one cell and not the next. Positions stay. */
function straighten(text: string): string {
  return text.replace(/[‘’“”–—]/g, (mark) => ('‘’'.includes(mark) ? "'" : '“”'.includes(mark) ? '"' : '-'));
}

/** Every place where `phrase` stands as whole words, without overlaps. */
export function findPhrase(typedText: string, typedPhrase: string): Span[] {
  const text = straighten(typedText);
  const phrase = straighten(typedPhrase);
  const spans: Span[] = [];
  if (phrase === '') return spans;
  let start = text.indexOf(phrase);
  while (start >= 0) {
    const end = start + phrase.length;
    const whole = !splitsWord(text, start) && !splitsWord(text, end);
    if (whole) spans.push({ start, end });
    start = text.indexOf(phrase, whole ? end : start + 1);
  }
  return spans;
}

export function holdsPhrase(text: string, phrase: string): boolean {
  return findPhrase(text, phrase).length > 0;
}

/** The text between the spans, with `filler` in the place of each. */
export function replaceSpans<T>(text: string, spans: readonly Span[], filler: T): (string | T)[] {
  const pieces: (string | T)[] = [];
  let position = 0;
  for (const { start, end } of spans) {
    pieces.push(text.slice(position, start), filler);
    position = end;
  }
  pieces.push(text.slice(position));
  return pieces.filter((piece) => piece !== '');
}
