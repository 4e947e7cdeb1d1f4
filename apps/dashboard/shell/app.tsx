import { useDidUpdate } from '@mantine/hooks';
import { useRef, type ReactNode } from 'react';
import { Link, Redirect, Route, Switch, useLocation } from 'wouter';
import { ComparePage } from '../compare/page.tsx';
import { ComposePage } from '../compose/page.tsx';
import { nameInPath } from '../data/address.ts';
import { useSession } from '../data/session.ts';
import { DatasetListPage } from '../datasets/list.tsx';
import { DatasetPage } from '../datasets/page.tsx';
import { UploadsPage } from '../datasets/uploads.tsx';
import { ExperimentPage } from '../experiments/page.tsx';
import { LeaderboardPage } from '../leaderboard/page.tsx';
import { Page } from '../parts/layout.tsx';
import { ResultsPage } from '../results/page.tsx';
import { SweepListPage } from '../sweeps/list.tsx';
import { SweepPage } from '../sweeps/page.tsx';
import { WorkersPage } from '../workers/page.tsx';
import { Boundary } from './boundary.tsx';
import { Masthead } from './masthead.tsx';
import { SignIn } from './sign-in.tsx';

/** A new first segment also needs its place in `PAGES` of the API's dashboard.ts. */
function Routes(): ReactNode {
  return (
    <Switch>
      <Route path="/" component={SweepListPage} />
      <Route path="/sweeps">
        <Redirect to="/" replace />
      </Route>
      <Route path="/sweeps/new" component={ComposePage} />
      <Route path="/sweeps/:id/:tab?">{({ id, tab }) => <SweepPage id={id} tab={tab} />}</Route>
      <Route path="/results/:tab?">{({ tab }) => <ResultsPage tab={tab} />}</Route>
      <Route path="/leaderboard" component={LeaderboardPage} />
      <Route path="/experiments/:id/:tab?">{({ id, tab }) => <ExperimentPage id={id} tab={tab} />}</Route>
      <Route path="/compare" component={ComparePage} />
      <Route path="/datasets" component={DatasetListPage} />
      <Route path="/datasets/:name/:tab?">{({ tab }) => <DatasetPage name={nameInPath()} tab={tab} />}</Route>
      <Route path="/systems" component={UploadsPage} />
      <Route path="/workers" component={WorkersPage} />
      <Route>
        <Page title="There is no such page">
          <Link href="/">Go to the sweeps</Link>
        </Page>
      </Route>
    </Switch>
  );
}

export function App(): ReactNode {
  const { token, locked } = useSession();
  const [path] = useLocation();
  const main = useRef<HTMLElement>(null);
  // The tabs of the results, or of one sweep, experiment or dataset, are one page, and keep the focus.
  const page = path.split('/', path.startsWith('/results') ? 2 : 3).join('/');
  useDidUpdate(() => {
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [page]);
  return (
    <>
      <a className="skip" href="#main">
        Skip to the content
      </a>
      <Masthead />
      <main id="main" ref={main} tabIndex={-1}>
        <Boundary key={`${token} ${page}`}>{locked ? <SignIn /> : <Routes />}</Boundary>
      </main>
    </>
  );
}
