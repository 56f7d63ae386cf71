import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import * as fs from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { openShadow } from '../../src/adapters/checkpoints/index.js'

const top = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'shadow-')))
afterAll(() => fs.rmSync(top, { recursive: true, force: true }))

export const newFolder = () => fs.mkdtempSync(join(top, 'f'))

/** "-> x" is a link, text that starts with "#!" can be run, and null deletes. */
export function write(folder, files) {
  for (const [name, content] of Object.entries<string | null>(files)) {
    const path = join(folder, name)
    if (fs.existsSync(dirname(path))) fs.rmSync(path, { recursive: true, force: true })
    if (content === null) continue
    fs.mkdirSync(dirname(path), { recursive: true })
    if (content.startsWith('-> ')) fs.symlinkSync(content.slice(3), path)
    else fs.writeFileSync(path, content, { mode: content.startsWith('#!') ? 0o755 : 0o644 })
  }
}

/** The reverse of `write`. It fails on a wrong mode. */
export function read(folder, prefix = '') {
  const files = {}
  for (const entry of fs.readdirSync(join(folder, prefix), { withFileTypes: true })) {
    const name = prefix + entry.name
    const path = join(folder, name)
    if (entry.name === '.git') continue
    if (entry.isDirectory()) Object.assign(files, read(folder, `${name}/`))
    else if (entry.isSymbolicLink()) files[name] = `-> ${fs.readlinkSync(path)}`
    else {
      files[name] = fs.readFileSync(path, 'utf8')
      expect([name, Boolean(fs.statSync(path).mode & 0o100)]).toEqual([name, files[name].startsWith('#!')])
    }
  }
  return files
}

export const git = (cwd, ...args) =>
  execFileSync('git', args, {
    cwd,
    env: { PATH: process.env.PATH, HOME: top },
    encoding: 'utf8',
    stdio: 'pipe',
  })

export function initGit(folder) {
  git(folder, 'init', '-q', '--template=')
  fs.appendFileSync(join(folder, '.git/config'), '[user]\nname = Test User\nemail = user@example.com\n')
}

export function commitAll(folder) {
  git(folder, 'add', '-A')
  git(folder, 'commit', '-qm', 'Start')
}

export async function project(files = {}, root = newFolder()) {
  write(root, files)
  const env = { PATH: process.env.PATH, HOME: newFolder(), WAGGLE_HOME: newFolder() }
  const shadow = await openShadow(root, env)
  return {
    root,
    env,
    shadow,
    treeOf(content) {
      const folder = newFolder()
      write(folder, content)
      return shadow.snapshot(folder)
    },
    async session(key = 'phase-1/a') {
      const folder = shadow.sessionFolder(key)
      await folder.open()
      return folder
    },
    /** Applies a session's work with no check. Gives the changes. */
    async land(folder) {
      const { base, tree } = await folder.catchUp()
      expect(await shadow.apply({ id: tree, from: base, to: tree })).toEqual({ clashes: [] })
      await folder.markLanded(tree)
      return shadow.changes(base, tree)
    },
    /** Makes a call in another process, killed after its `nth` change to a path that matches. False if it ended first. */
    async killed(call, pattern, nth = 1) {
      const script = fileURLToPath(new URL('killed.js', import.meta.url))
      const args = JSON.stringify({ root, call, pattern: pattern.source, nth })
      const child = spawn(process.execPath, [script, args], { env, stdio: 'inherit' })
      const [code, signal] = await once(child, 'exit')
      expect(code ?? 0).toBe(0)
      return signal === 'SIGKILL'
    },
  }
}

export const lines = (...words) => words.map((word) => `${word}\n`).join('')
