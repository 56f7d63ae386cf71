import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { readSources } from '../../src/activities/research/read-sources.js'
import { homeStore } from '../../src/adapters/store/store.js'
import { workspaceWith } from '../shell/workspace.js'

test('reading stops at 300 million characters of sources, and a gap names the files that are left', async () => {
  const { path } = workspaceWith({})
  mkdirSync(path('notes'))
  for (const letter of 'abcdefghijklmnopq')
    writeFileSync(join(path('notes'), `${letter}.txt`), letter.repeat(20_000_000))
  const step = {
    store: homeStore({ WAGGLE_HOME: path('home') }),
    uid: 'large',
    settings: {},
    signal: new AbortController().signal,
    redact: (text: string) => text,
  }

  expect(await readSources({ paths: [path('notes')], skip: [], pass: 1 }, step)).toMatchObject({
    documents: 15,
    gaps: [
      {
        subject: `2 files, from ${path('notes/p.txt')} on`,
        reason: 'The sources hold over 300 million characters. Name fewer.',
      },
    ],
  })
})
