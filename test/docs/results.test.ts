// The published tables are rebuilt from the archives in results/, so that neither can change without the other.
import { readdirSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { packagePath } from '../../lib/platform/paths.ts';
import { openSite, type Site } from '../api/server.ts';
import { startCommand } from '../cli/command.ts';

const archives = readdirSync(packagePath('results')).filter((name) => name.endsWith('.verbalab.br'));

/** Each Markdown table, as rows of cells with the header first. */
const tablesIn = (text: string) =>
  (text.match(/(^\|.*\n)+/gm) ?? []).map((table) =>
    table
      .trim()
      .split('\n')
      .toSpliced(1, 1)
      .map((line) =>
        line
          .split('|')
          .slice(1, -1)
          .map((cell) => cell.trim()),
      ),
  );

/** The `verbalab table` commands, each with the tables from there to the next command or heading. */
const shownOn = (page: string) =>
  readFileSync(packagePath(page), 'utf8')
    .split(/^(?=```sh|#+ )/m)
    .flatMap((part) => {
      const command = /^(?:npx )?verbalab (table .*)/m.exec(part)?.[1];
      return command ? [{ page, command, tables: tablesIn(part) }] : [];
    });

const shown = ['README.md', 'docs/results.md'].flatMap(shownOn);

let site: Site;

async function verbalab(...words: string[]) {
  const { code, stdout, stderr } = await startCommand(words, { VERBALAB_SERVER: site.url }).ended;
  expect(code, stderr).toBe(0);
  return stdout;
}

beforeAll(async () => {
  site = await openSite();
  await verbalab('archive', 'import', ...archives.map((name) => packagePath('results', name)));
});
afterAll(() => site.close());

test('every archive has a table on the page', () => {
  const sweeps = new Set(shown.map(({ command }) => `${command.split(' ')[1]}.verbalab.br`));
  expect([...sweeps].toSorted()).toEqual(archives.toSorted());
});

test.each(shown)('$page shows what `$command` prints', async ({ command, tables }) => {
  const printed = tablesIn(await verbalab(...command.split(' '), '--format', 'md'));
  expect(tables).not.toEqual([]);
  for (const table of tables) {
    // The page may leave out columns, but no row.
    const narrowed = printed
      .map((rows) => ({ rows, columns: table[0]!.map((name) => rows[0]!.indexOf(name)) }))
      .filter(({ columns }) => !columns.includes(-1))
      .map(({ rows, columns }) => rows.map((row) => columns.map((column) => row[column])));
    expect(narrowed).toContainEqual(table);
  }
});
