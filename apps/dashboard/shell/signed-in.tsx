import { Box, Button, Group, Text, VisuallyHidden } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Role } from '../../../lib/domain/roles.ts';
import { useCaller } from '../data/caller.ts';
import { signOut, useSession } from '../data/session.ts';

const RIGHTS: Record<Role, string> = {
  read: 'may read everything, and change nothing',
  write: 'may submit sweeps, upload, and change what is their own',
  admin: 'may change everything',
};

export function SignedIn(): ReactNode {
  const { token, locked } = useSession();
  // Asked without a token too, so that a page which loads nothing else still learns that it needs one.
  const caller = useCaller();
  if (!token) return null;
  return (
    <Group gap="xs" wrap="nowrap">
      {caller && !locked && (
        <Box maw="7rem" title={`${caller.name} ${RIGHTS[caller.role]}`}>
          <VisuallyHidden>Signed in as</VisuallyHidden>
          <Text size="sm" fw={500} lh={1.2} truncate>
            {caller.name}
          </Text>
          <Text size="xs" c="dimmed" lh={1.2}>
            {caller.role} role
          </Text>
        </Box>
      )}
      <Button variant="default" size="xs" flex="none" onClick={signOut}>
        Sign out
      </Button>
    </Group>
  );
}
