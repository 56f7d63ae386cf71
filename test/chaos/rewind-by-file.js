// `node rewind-by-file.js RUN STEP FILE…` settles a rewind's clashes as a person at a terminal would: it keeps those files.
import { Hive } from '../../dist/index.js'

const [run, step, ...kept] = process.argv.slice(2)
const onClash = (path) => (kept.includes(path) ? 'keep' : 'restore')
console.log(JSON.stringify(await new Hive().rewind(run, { to: Number(step), onClash })))
