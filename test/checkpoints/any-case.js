// A test double for a disk that ignores letter case. It renames a path, and rewinds that by the built adapter.
// Git reads the real folder, which has one spelling of each name, as such a disk does.
import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'

const [root, from, to] = process.argv.slice(2)

function spelled(path) {
  if (!String(path).startsWith(`${root}/`)) return path
  return String(path)
    .slice(root.length + 1)
    .split('/')
    .reduce((folder, part) => {
      const entries = fs.existsSync(folder) && fs.statSync(folder).isDirectory() ? fs.readdirSync(folder) : []
      return `${folder}/${entries.find((entry) => entry.toLowerCase() === part.toLowerCase()) ?? part}`
    }, root)
}

for (const name of ['lstat', 'readdir', 'unlink', 'rmdir', 'mkdir', 'open', 'rm', 'rename', 'copyFile']) {
  const real = fs.promises[name]
  fs.promises[name] = (...args) => real(...args.map(spelled))
}
for (const name of ['createReadStream', 'lstatSync', 'renameSync']) {
  const real = fs[name]
  fs[name] = (...args) => real(...args.map(spelled))
}
syncBuiltinESMExports()

const { openShadow } = await import('../../dist/adapters/checkpoints/index.js')
const shadow = await openShadow(root, process.env)
const before = await shadow.snapshot()
fs.renameSync(`${root}/${from}`, `${root}/${to}`)
const { tree } = await shadow.checkpoint(before)
const replay = await shadow.replay([{ from: tree, to: before }])
const { clashes } = await shadow.apply({ id: 'rewind', from: replay.from, to: await replay.settle([]) })
console.log(JSON.stringify([...replay.clashes, ...clashes]))
