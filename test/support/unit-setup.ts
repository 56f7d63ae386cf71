// Gives each file of unit tests an empty home and no Temporal server, whichever tiers run beside it.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { clearUserSettings } from './environment.js'

const home = realpathSync(mkdtempSync(join(tmpdir(), 'waggle-unit-')))
clearUserSettings()
process.env.WAGGLE_HOME = home
afterAll(() => rmSync(home, { recursive: true, force: true }))
