// What checks cost a project: the time of eight slow ones against one, and how often each is run.
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { atMost, elapsed, printTable } from '../figures.js'
import { projectFiles, runProject } from './project.js'

export default async function checks(lab) {
  /** Independent sessions that work for no time. Each run of a check adds its name to a log. */
  async function measure(count, seconds) {
    // The sandbox lets a command write to npm's cache.
    const cache = await lab.newFolder()
    const sessions = Array.from({ length: count }, (_, index) => ({
      name: `s${index}`,
      needs: [],
      seconds: 0,
      check: `echo s${index} >> ${cache}/log; sleep ${seconds}; cat s${index}`,
    }))
    const cwd = await lab.newFolder(projectFiles(sessions))
    const ms = await elapsed(() => runProject(lab, { cwd, env: { npm_config_cache: cache } }, 8))
    const log = (await readFile(join(cache, 'log'), 'utf8')).split('\n')
    const runs = Math.max(...sessions.map(({ name }) => log.filter((line) => line === name).length))
    return { count, seconds, total: ms / 1000, runs }
  }

  const rows = [await measure(1, 10), await measure(8, 10), await measure(20, 0), await measure(200, 0)]
  printTable(
    ['Sessions', 's a check', 's in all', 'Most runs of one check'],
    rows.map(({ count, seconds, total, runs }) => [count, seconds, total.toFixed(1), runs]),
  )
  const [one, eight, ...many] = rows
  return [
    atMost('Eight sessions with checks of 10 s, against one', eight.total / one.total, 3),
    ...many.map(({ count, runs }) => atMost(`Runs of one check, at ${count} sessions`, runs, 4, '')),
  ]
}
