import { Prisma } from '../generated/client.ts';

const TEXT = Prisma.sql`(question || E'\n' || answer || E'\n' || hypothesis || E'\n' ||
  array_to_string("references", E'\n') COLLATE "C")`;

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
  if (/^\p{ASCII}*$/u.test(search)) return Prisma.sql`strpos(lower(${TEXT}), ${search.toLowerCase()}) > 0`;
  const pattern = search
    .normalize('NFC')
    .replace(/./gsu, (character) =>
      /[\\^$.*+?()[\]{}|]/.test(character) ? `\\${character}` : inAnyForm(character),
    );
  return Prisma.sql`${TEXT} ~ ${pattern}`;
}
