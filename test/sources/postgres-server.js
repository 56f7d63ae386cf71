import { execFileSync } from 'node:child_process'
import { chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { postgresProgram } from '../support/programs.js'
import { freePorts } from '../support/ports.js'

const NOBODY = 65534

/** A new server on loopback, whose superuser is `keeper`. */
export async function startPostgres(password, { durable = false } = {}) {
  const cwd = mkdtempSync(join(tmpdir(), 'waggle-postgres-'))
  // PostgreSQL refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined
  if (user) chownSync(cwd, user.uid, user.gid)
  const run = (program, ...words) =>
    execFileSync(postgresProgram(program), ['-D', 'data', ...words], { cwd, ...user, stdio: 'pipe' })
  const [port] = await freePorts(1)
  writeFileSync(join(cwd, 'password'), password)
  run(
    'initdb',
    '-U',
    'keeper',
    '-A',
    'scram-sha-256',
    '--pwfile=password',
    '--no-sync',
    '--no-locale',
    '-E',
    'UTF8',
  )
  run('pg_ctl', 'start', '-l', 'log', '-o', `-h 127.0.0.1 -p ${port} -k '' ${durable ? '' : '-F'}`)
  return {
    port,
    stop() {
      run('pg_ctl', 'stop', '-m', 'immediate')
      rmSync(cwd, { recursive: true, force: true })
    },
  }
}
