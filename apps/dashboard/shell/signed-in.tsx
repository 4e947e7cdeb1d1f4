import { Button, Group, Text, VisuallyHidden } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Role } from '../../../lib/domain/roles.ts';
import { useCaller } from '../data/caller.ts';
import { signOut, useSession } from '../data/session.ts';

const RIGHTS: Record<Role, string> = {
  read: 'May read everything, and change nothing',
  write: 'May also submit sweeps, upload, and change what is their own',
  admin: 'May change everything',
};

export function SignedIn(): ReactNode {
  const { locked } = useSession();
  const caller = useCaller();
  return (
    <Group gap="xs" wrap="nowrap">
      {caller && !locked && (
        <>
          <VisuallyHidden>Signed in as</VisuallyHidden>
          <Text size="sm" fw={500} maw="10rem" truncate title={caller.name}>
            {caller.name}
          </Text>
          <span className="tag dim" title={RIGHTS[caller.role]}>
            {caller.role}
          </span>
        </>
      )}
      <Button variant="default" size="xs" flex="none" onClick={signOut}>
        Sign out
      </Button>
    </Group>
  );
}
