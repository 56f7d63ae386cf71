// Benchmarks of research, through the built `waggle research` command. See docs/guide/research-quality.md.
import { existsSync } from 'node:fs'
import { natural } from './natural.js'
import { scale } from './scale.js'
import { withWaggle } from './waggle.js'
import { wice } from './wice.js'
import { xquad } from './xquad.js'

const USAGE = `Usage: npm run bench:research -- xquad FOLDER [SPLIT...]
       npm run bench:research -- natural FOLDER
       npm run bench:research -- scale FOLDER [COPIES...]
       npm run bench:research -- wice FOLDER [SAMPLE]`

const [name, folder, ...rest] = process.argv.slice(2)
const benchmark = new Map(Object.entries({ xquad, natural, scale, wice })).get(name)
const numbers = rest.map(Number)

if (benchmark && folder && existsSync(folder) && numbers.every(Number.isInteger)) {
  await withWaggle((waggle) => benchmark(waggle, folder, numbers.length > 0 ? numbers : undefined))
} else {
  console.error(USAGE)
  process.exitCode = 2
}
