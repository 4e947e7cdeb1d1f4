import { Group, NativeSelect, useMantineColorScheme, type MantineColorScheme } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { useSession } from '../data/session.ts';
import { Tabs } from '../parts/layout.tsx';
import { SignedIn } from './signed-in.tsx';

const SECTIONS = {
  '/': 'Sweeps',
  '/results': 'Results',
  '/leaderboard': 'Leaderboard',
  '/compare': 'Compare',
  '/datasets': 'Datasets',
  '/systems': 'Uploaded predictions',
  '/workers': 'Workers',
};

const SCHEMES = [
  { value: 'auto', label: 'System theme' },
  { value: 'light', label: 'Light' },
  { value: 'dark', label: 'Dark' },
];

export function Masthead(): ReactNode {
  const [path] = useLocation();
  const { token } = useSession();
  // Holding transitions back would take a style element, which the page's policy forbids.
  const { colorScheme, setColorScheme } = useMantineColorScheme({ keepTransitions: true });
  const section = Object.keys(SECTIONS).findLast((href) => path.startsWith(href));
  const tabs = Object.entries(SECTIONS).map(([href, label]) => ({ href, label, current: href === section }));
  return (
    <header className="masthead">
      <Group>
        <Link href="/" className="brand">
          verbalab
        </Link>
        <Tabs label="Sections" tabs={tabs} />
        <a href="/docs" aria-label="API reference">
          API
        </a>
        <NativeSelect
          size="xs"
          aria-label="Theme"
          data={SCHEMES}
          value={colorScheme}
          onChange={({ target }) => setColorScheme(target.value as MantineColorScheme)}
        />
        <SignedIn key={token} />
      </Group>
    </header>
  );
}
