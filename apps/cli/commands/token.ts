import { Option, type Command } from 'commander';
import { ROLES, type Role } from '../../../lib/domain/roles.ts';
import { label, validate } from '../../../lib/platform/validation.ts';
import type { Store } from '../../../lib/store/database/store.ts';
import { createToken, listTokens, revokeToken, type TokenInfo } from '../../../lib/store/database/tokens.ts';
import { columns, note, print, printEither, withExamples, type JsonOption } from '../output.ts';

/** Tokens are made on the database itself, so no token can make another. */
async function withStore<Result>(use: (store: Store) => Promise<Result>): Promise<Result> {
  // Loaded late, because every other command can do without the database's libraries.
  const { openStore } = await import('../../../lib/store/database/open.ts');
  const store = await openStore({ report: note });
  try {
    return await use(store);
  } finally {
    await store.close();
  }
}

function describeTokens(tokens: TokenInfo[]): string {
  const day = (time: Date | null): string | undefined => time?.toISOString().slice(0, 10);
  const rows = tokens.map(({ id, name, role, createdAt, lastUsedAt, revokedAt }) => [
    id,
    name,
    role,
    ...[createdAt, lastUsedAt, revokedAt].map(day),
  ]);
  return rows.length === 0
    ? 'No tokens.'
    : columns([['id', 'user', 'role', 'created', 'last used', 'revoked'], ...rows]);
}

export function registerToken(program: Command): void {
  const token = program
    .command('token')
    .description('make, list and revoke access tokens; run it where the database is reachable');
  withExamples(token, 'token create alice --role write', 'token list', 'token revoke ID');

  token
    .command('create <user>')
    .description('make a token, and print it this once')
    .addOption(new Option('--role <role>', 'what it may do').choices(ROLES).default('write'))
    .option('--json', 'print JSON')
    .action(async (user: string, options: JsonOption & { role: Role }) => {
      const name = validate(label(100), user);
      const made = await withStore((store) => createToken(store, name, options.role));
      note(
        `Made the ${made.role} token ${made.id} for ${name}. It is stored hashed, and cannot be shown again.`,
      );
      printEither(options, made, ({ secret }) => secret);
    });

  token
    .command('list', { isDefault: true })
    .description('list the tokens')
    .option('--json', 'print JSON')
    .action(async (options: JsonOption) => printEither(options, await withStore(listTokens), describeTokens));

  token
    .command('revoke <id>')
    .description('refuse a token from now on')
    .action(async (id: string) => {
      await withStore((store) => revokeToken(store, id));
      print(`Revoked ${id}`);
    });
}
