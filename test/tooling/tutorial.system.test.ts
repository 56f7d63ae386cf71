// Types the tutorial's commands into one shell, with a scripted model.
import { spawn } from 'node:child_process'
import { mkdir, readFile, symlink } from 'node:fs/promises'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { cli, MAIN } from '../support/cli.js'

const tutorial = await readFile(new URL('../../docs/guide/tutorial.md', import.meta.url), 'utf8')
const blocks = (language) => tutorial.match(new RegExp(`(?<=\`\`\`${language}\\n)[^]*?(?=\`\`\`)`, 'g'))

const call = (name, input) => ({ calls: [{ name, input }] })
const edit = (path, oldText, newText) => call('__edit__', { path, oldText, newText })

function addModule(name, body, wanted) {
  const test = `import assert from 'node:assert'\nimport { ${name} } from './${name}.js'\nassert.deepEqual(${name}([1, 3]), ${wanted})`
  const files = { [`${name}.js`]: `export const ${name} = (all) => ${body}`, [`${name}.test.js`]: test }
  return {
    calls: Object.entries(files).map(([path, content]) => ({ name: '__write__', input: { path, content } })),
  }
}

const session = (name, depends_on = []) => ({
  name,
  objective: `Add ${name}.js`,
  criteria: ['Its test passes'],
  depends_on,
  verify: `node --test ${name}.test.js`,
})
const PLAN = {
  overview: 'Three functions.',
  phases: [{ name: 'All', sessions: [session('mean'), session('max'), session('summary', ['mean', 'max'])] }],
  verify: 'npm test',
}

const SESSIONS = {
  mean: [addModule('mean', 'all.reduce((a, b) => a + b) / all.length', 2), 'Done.'],
  max: [addModule('max', 'Math.min(...all)', 3), 'The tests pass.', edit('max.js', 'min', 'max'), 'Done.'],
  summary: [addModule('summary', '[all.length]', '[2]'), 'Done.'],
}
const OTHERS = [
  call('__shell__', { command: 'echo "Start the sum at 0." > /.hive/plan.md' }),
  'The plan is ready.',
  edit('sum.js', 'a + b', 'a + b, 0'),
  'Done.',
  edit('sum.js', 'export', '/** Adds up. */\nexport'),
  'Done.',
  JSON.stringify(PLAN),
]

test('the tutorial’s commands print what it shows, and end with a verified project', async () => {
  const { root, env, read } = await cli(({ system, turn }) => {
    const name = /Your session: phase-1\/(\w+)/.exec(system)?.[1]
    return name ? SESSIONS[name][turn] : OTHERS.shift()
  })
  await mkdir(join(root, 'bin'))
  await symlink(MAIN, join(root, 'bin/waggle'))
  const commands = blocks('sh')
    .join('')
    .replace(/--id (first|stats)$/gm, '$& || test $? = 3')

  const shell = spawn('bash', ['-ec', `exec 2>&1\n${commands}\necho The end`], {
    cwd: root,
    env: { ...env, PATH: `${root}/bin:${env.PATH}` },
    stdio: ['ignore', 'pipe', 'ignore'],
  })
  const output = await text(shell.stdout)

  expect(output).toMatch(/The end\n$/)
  for (const line of blocks('text').join('').split('\n')) expect(output).toContain(line)
  expect(await read('stats/sum.js')).toMatch(/^export.*a \+ b, 0\)/)
})
