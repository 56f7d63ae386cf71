import { mkdtempSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { jest } from '@jest/globals'
import { needs } from '../support/programs.js'

const PROGRAMS = ['tmux', 'GNU grep', 'weed', 'openssl', ...(process.platform === 'linux' ? ['bwrap'] : [])]

/** A machine whose PATH holds only these shell scripts. */
function machine(env: { CI?: string }, scripts: Record<string, string> = {}) {
  const PATH = mkdtempSync(join(process.env.WAGGLE_HOME, 'bin-'))
  for (const [name, body] of Object.entries(scripts))
    writeFileSync(join(PATH, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 })
  jest.replaceProperty(process, 'env', { ...env, PATH })
}
afterEach(() => jest.restoreAllMocks())

test.each(PROGRAMS)('in CI, a suite fails without %s', (name) => {
  machine({ CI: 'true' })
  expect(() => needs(name)).toThrow(new RegExp(`^${name} is missing.*CI skips no test`))
})

test.each(PROGRAMS)('elsewhere, a suite is skipped with a warning without %s', (name) => {
  machine({})
  const warn = jest.spyOn(console, 'warn').mockImplementation(() => undefined)
  expect(needs(name)).toEqual({ found: false, describe: describe.skip, concurrent: test.skip })
  expect(warn).toHaveBeenCalledWith(expect.stringMatching(new RegExp(`^${name} is missing.*skipped`)))
})

test('a program that fails, or a grep of another kind, counts as missing', () => {
  machine({ CI: 'true' }, { tmux: 'exit 1', grep: 'echo "grep (BSD grep, GNU compatible) 2.6.0"' })
  expect(() => needs('tmux')).toThrow('tmux is missing or does not work')
  expect(() => needs('GNU grep')).toThrow('GNU grep is missing or does not work')
})

test('a suite runs only when it has all its programs', () => {
  machine({ CI: 'true' }, { tmux: 'true', grep: 'echo "grep (GNU grep) 3.8"' })
  expect(needs('tmux', 'GNU grep')).toEqual({ found: true, describe, concurrent: test.concurrent })
  expect(() => needs('tmux', 'weed')).toThrow('weed is missing')
})
