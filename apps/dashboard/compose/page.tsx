import { Button, Textarea } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import { may } from '../../../lib/domain/roles.ts';
import { REQUIRED_SETTINGS } from '../../../lib/domain/sweep.ts';
import { here, oneOf, useParams } from '../data/address.ts';
import { useCaller } from '../data/caller.ts';
import { Snippet } from '../parts/buttons.tsx';
import { FileField, EncodingField } from '../parts/inputs.tsx';
import { Page, Tabs } from '../parts/layout.tsx';
import { Empty } from '../parts/states.tsx';
import { Composer } from './composer.tsx';
import { withField } from './document.ts';
import { startDraft, useDraft, type Draft } from './draft.ts';
import { SweepForm } from './form.tsx';

const EDITORS = { form: 'Form', yaml: 'YAML', file: 'File' };

const setAside = (): void => startDraft('');

function FormEditor({ draft: { text, view, edit } }: { draft: Draft }): ReactNode {
  const [isTyping, setTyping] = useState(false);
  const isBegun =
    'unreadable' in view || view.others.length > 0 || REQUIRED_SETTINGS.every((name) => view.fields[name]);
  return (
    <Composer
      source={isBegun ? text : null}
      hint="Choose a model and a dataset. The copy model on the sample set takes seconds."
      isTyping={isTyping}
      onSubmitted={setAside}
    >
      {(error) => (
        <>
          {'unreadable' in view ? (
            <div role="note" className="notice warn">
              The form cannot show this draft: {view.unreadable}.{' '}
              <Link href={here({ editor: 'yaml' })}>Go on in the YAML editor</Link>.
            </div>
          ) : (
            <SweepForm
              view={view}
              error={error}
              onChange={(name, values) => edit(withField(text, name, values))}
              onTyping={setTyping}
            />
          )}
          {isBegun && <Snippet label="Copy YAML" text={text} />}
        </>
      )}
    </Composer>
  );
}

function TextEditor({ draft: { text, edit } }: { draft: Draft }): ReactNode {
  return (
    <Composer source={text.trim() ? text : null} hint="Write or paste a sweep." onSubmitted={setAside}>
      {() => (
        <Textarea
          label="Sweep"
          description="YAML or JSON, which may also have include, exclude, overrides and a note"
          placeholder={'base: { model: copy, dataset: sample }\ngrid:\n  protocol: [standard, published]'}
          rows={22}
          resize="vertical"
          spellCheck={false}
          classNames={{ input: 'mono' }}
          value={text}
          onChange={({ target }) => edit(target.value)}
        />
      )}
    </Composer>
  );
}

function FileEditor(): ReactNode {
  const [file, setFile] = useState<File | null>(null);
  const [encoding, setEncoding] = useState<string>();
  return (
    <Composer source={file} encoding={encoding} hint="Choose a sweep file.">
      {() => (
        <>
          <FileField label="Sweep file" description="YAML or JSON" onFile={setFile} />
          <EncodingField onChange={setEncoding} />
        </>
      )}
    </Composer>
  );
}

function DraftActions({ draft: { text, earlier, start } }: { draft: Draft }): ReactNode {
  return (
    <>
      {earlier && (
        <Button variant="default" onClick={() => start(earlier)}>
          Bring back the earlier draft
        </Button>
      )}
      <Button variant="default" disabled={!text} onClick={() => start('')}>
        Start afresh
      </Button>
    </>
  );
}

const PAGE = { title: 'New sweep', parent: <Link href="/">Sweeps</Link> };

function Editors(): ReactNode {
  const draft = useDraft();
  const editor = oneOf(['yaml', 'file'], useParams().get('editor')) ?? 'form';
  const Editor = { form: FormEditor, yaml: TextEditor, file: FileEditor }[editor];
  const tabs = Object.entries(EDITORS).map(([name, label]) => ({
    href: here({ editor: name === 'form' ? null : name }),
    label,
    current: name === editor,
  }));
  return (
    <Page {...PAGE} actions={editor !== 'file' && <DraftActions draft={draft} />}>
      <Tabs label="Editors" tabs={tabs} />
      <Editor draft={draft} />
    </Page>
  );
}

export function ComposePage(): ReactNode {
  const caller = useCaller();
  if (!caller || may(caller, 'write')) return <Editors />;
  return (
    <Page {...PAGE}>
      <Empty title="Your token may only read">Sign in with a write token to plan or submit a sweep.</Empty>
    </Page>
  );
}
