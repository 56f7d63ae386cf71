// Drives the built command at a real terminal, in a tmux server of the test's own.
import { execFile } from 'node:child_process'
import { mkdtemp, readFile, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { shellWord } from '../../src/domain/text.js'
import { MAIN, until } from './cli.js'
import { needs } from './programs.js'

export const withTmux = needs('tmux').concurrent

/** Runs the command for as long as `use` lasts. Its exit code is then shown, and whether it restored the terminal. */
export async function atTerminal({ root, env }, args: string[], use) {
  const folder = await mkdtemp(join(tmpdir(), 'waggle-tmux-'))
  const [socket, pidFile, codeFile] = ['socket', 'pid', 'code'].map((name) => join(folder, name))
  const tmux = async (...words: string[]) =>
    (await promisify(execFile)('tmux', ['-u', '-S', socket, ...words], { env, cwd: root })).stdout
  const command = [process.execPath, MAIN, ...args].map(shellWord).join(' ')
  const script = [
    'trap : HUP',
    'modes=$(stty -g)',
    `sh -c 'echo $$ > "$0"; exec "$@"' ${shellWord(pidFile)} ${command}`,
    `code=$?; echo $code > ${shellWord(codeFile)}`,
    '[ "$modes" = "$(stty -g)" ] && state=restored || state=changed',
    'echo "exit code $code, terminal $state"',
    'read _',
  ].join('; ')
  await tmux('-f', '/dev/null', 'new-session', '-d', '-x', '100', '-y', '120', 'sh', '-c', script)

  /** The scrollback and the screen. */
  const text = async () => (await tmux('capture-pane', '-p', '-S', '-')).trimEnd()
  async function sees(expected: string | RegExp) {
    let screen = ''
    const matches = () => (typeof expected === 'string' ? screen.includes(expected) : expected.test(screen))
    await until(String(expected), async () => (screen = await text()) && matches()).catch((error) => {
      throw new Error(`${error.message}, on this screen:\n${screen}`)
    })
    return screen
  }
  const press = (...keys: string[]) => tmux('send-keys', ...keys)
  const type = (typed: string) => press('-l', '--', typed)
  try {
    await use({
      sees,
      press,
      type,
      say: (typed: string) => type(typed).then(() => press('Enter')),
      paste: (pasted: string) => tmux('set-buffer', '--', pasted).then(() => tmux('paste-buffer', '-p')),
      resize: (columns: number) => tmux('resize-window', '-x', String(columns)),
      styled: () => tmux('capture-pane', '-p', '-e'),
      /** Closes the terminal, and gives the command's exit code. */
      async hangUp() {
        await tmux('new-window', '-d', 'sh')
        await tmux('kill-window', '-t', ':0')
        const code = () => readFile(codeFile, 'utf8').catch(() => '')
        await until('the exit', code)
        return Number(await code())
      },
      kill: async (signal: string) => process.kill(Number(await readFile(pidFile, 'utf8')), signal),
    })
  } finally {
    await tmux('kill-server')
    // The shell may still be writing its exit code there.
    await rm(folder, { recursive: true, force: true, maxRetries: 5 })
  }
}
