import { SCORED_PLACEHOLDER } from '../../evaluation/realize.ts';
import { Prisma } from '../generated/client.ts';

const ASKED = Prisma.sql`question || E'\n' || answer COLLATE "C"`;

/** Stored in lower case, but for the placeholder of `scoreOn: template`. */
const SCORED = Prisma.sql`hypothesis || E'\n' || array_to_string("references", E'\n')`;

/** A pattern for one character in either case, with its accent joined or apart. */
function inAnyForm(character: string): string {
  const upper = character.toUpperCase();
  const cases = [
    character,
    character.toLowerCase(),
    upper,
    upper.toLowerCase(),
    // After a letter, a capital sigma takes its final form.
    `a${upper}`.toLowerCase().slice(1),
  ];
  const forms = new Set(cases.flatMap((form) => [form, form.normalize('NFD')]));
  return `(?:${[...forms].join('|')})`;
}

/** Case follows JavaScript's rules, because under the C locale a database folds no letter beyond ASCII. */
export function holdsText(search: string): Prisma.Sql {
  // Twice as fast as a pattern.
  if (/^\p{ASCII}*$/u.test(search) && !search.includes(SCORED_PLACEHOLDER))
    return Prisma.sql`strpos(lower(${ASKED}) || E'\n' || ${SCORED}, ${search.toLowerCase()}) > 0`;
  const pattern = search
    .normalize('NFC')
    .replace(/./gsu, (character) =>
      /[\\^$.*+?()[\]{}|]/.test(character) ? `\\${character}` : inAnyForm(character),
    );
  return Prisma.sql`(${ASKED} || E'\n' || ${SCORED}) ~ ${pattern}`;
}
