// npm run bench [-- PART...]. Every model here is a scripted test double. See docs/internals/performance.md.
import { cpus, loadavg, totalmem } from 'node:os'
import { printTable } from './figures.js'
import { withLab } from './lab.js'

const PARTS = [
  'turns',
  'release',
  'checkpoints',
  'endurance',
  'leaks',
  'prefix',
  'search',
  'load',
  'waiting',
  'serve',
  'page',
  'startup',
  'install',
  'conversation',
  'research',
  'project',
  'checks',
  'validate',
  'executors',
]

const wanted = process.argv.length > 2 ? process.argv.slice(2) : PARTS
const unknown = wanted.find((part) => !PARTS.includes(part))
if (unknown) {
  console.error(`There is no benchmark "${unknown}". Choose from: ${PARTS.join(', ')}.`)
  process.exit(2)
}

const machine = `${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB`
console.log(`Node ${process.version}, ${machine}, load ${loadavg()[0].toFixed(1)} at the start\n`)

const targets = []
for (const part of wanted) {
  console.log(`## ${part}\n`)
  targets.push(...(await withLab((await import(`./parts/${part}.js`)).default)))
}
console.log('## targets\n')
printTable(['What', 'Measured', 'Target', ''], targets)
if (targets.some((target) => target.includes('missed'))) process.exitCode = 1
