import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { elapsed } from '../figures.js'
import { MAIN, withLab } from '../lab.js'

const USAGE_HOOK = new URL('usage.js', import.meta.url).href

export const readJson = async (path) => JSON.parse(await readFile(path, 'utf8'))

/** The lab has no key, so research is extractive. */
export const withWaggle = (work) =>
  withLab(({ node, waggle, newFolder }) => {
    async function research(brief, sources) {
      const cwd = await newFolder({ 'brief.json': JSON.stringify(brief) })
      const words = [
        'research',
        '--brief',
        'brief.json',
        '--sources',
        sources,
        '--out',
        'out',
        '--yes',
        '--json',
      ]
      const ms = await elapsed(() =>
        node(['--import', USAGE_HOOK, MAIN, ...words], { cwd, env: { BENCH_USAGE: 'usage.json' } }),
      )
      const { userCPUTime, systemCPUTime, maxRSS } = await readJson(join(cwd, 'usage.json'))
      return {
        findings: await readJson(join(cwd, 'out', 'output', 'findings.json')),
        seconds: ms / 1000,
        cpuSeconds: (userCPUTime + systemCPUTime) / 1e6,
        peakMegabytes: maxRSS / 1024,
      }
    }
    async function audit(claims, env) {
      const cwd = await newFolder({ 'claims.json': JSON.stringify(claims) })
      return waggle(['research', '--audit', 'claims.json'], { cwd, env })
    }
    return work({ research, audit, newFolder })
  })
