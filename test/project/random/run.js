// Takes the trials in a folder to their ends, all at once. It kills itself where one says so, and is then started again.
// The model is a scripted test double, which answers from the request alone.
import { subscribe } from 'node:diagnostics_channel'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Context } from '@temporalio/activity'
import { activities } from '../../../dist/activities/common.js'
import { Hive } from '../../../dist/index.js'
import { scriptedModel } from '../../../examples/scripted-model.js'

const [folder, control] = process.argv.slice(2)
const trials = JSON.parse(readFileSync(join(folder, 'trials.json'), 'utf8'))
if (control === 'no-final-checks') activities.checkProject = async () => ({ repairs: [], ran: [] })

/** True only the first time, in any process. */
const isFirst = (name) => !existsSync(join(folder, name)) && !writeFileSync(join(folder, name), '')

function replyTo({ prompt }) {
  const [{ content: system }] = prompt
  const trial = trials.find(({ root }) => system.includes(`${root}.`) || system.includes(`${root}:`))
  const { name, needs, shares, breaks, repairs, userEdits } = trial.sessions.find((each) =>
    system.includes(`session: phase-1/${each.name}`),
  )
  const last = JSON.stringify(prompt.at(-1))
  const sh = (command) => ['__shell__', { command }]
  if (userEdits && isFirst(`${trial.id}.edit.${name}`)) {
    const path = join(trial.root, userEdits)
    writeFileSync(path, `user ${name}\n${readFileSync(path, 'utf8')}`)
  }

  if (prompt.at(-1).role === 'tool') {
    const { command } = prompt.at(-2).content.at(-1).input
    return /outcome is unknown|stopped midway/.test(last)
      ? sh(command.replace(/^look=false/, 'look=true'))
      : 'Done.'
  }
  if (last.includes('conflict with yours')) return sh('sed -i.old "/^[<=>]/d" shared.txt; rm shared.txt.old')
  if (last.includes('has failed since'))
    return repairs && breaks && needs[0] ? sh(`touch ${needs[0]}.flag`) : 'I cannot.'
  if (!last.includes('Carry out')) return 'It is flaky.'
  // It looks first only if it is told of earlier work, so work that is done twice shows twice.
  const append = (file) => `{ $look && grep -qx ${name} ${file}; } || echo ${name} >> ${file}`
  return sh(
    [`look=${system.includes('still holds the work')}`, append(`${name}.txt`), `touch ${name}.flag`]
      .concat(shares ? append('shared.txt') : [], breaks && needs[0] ? `rm -f ${needs[0]}.flag` : [])
      .join('\n'),
  )
}

const llm = { ...scriptedModel([]), doGenerate: (request) => scriptedModel([replyTo(request)]).doGenerate() }
const hive = new Hive({ llm })

const passages = new Map()
subscribe('waggle:fault-point', ({ name }) => {
  let runId
  try {
    ;[runId] = Context.current().info.workflowExecution.workflowId.split('/')
  } catch {
    return
  }
  const trial = trials.find(({ id }) => runId.startsWith(`${id}-`))
  const key = `${trial?.id} ${name}`
  passages.set(key, (passages.get(key) ?? 0) + 1)
  const strikes = (what) =>
    trial?.[what]?.point === name && trial[what].nth === passages.get(key) && isFirst(`${trial.id}.${what}`)
  if (strikes('kill')) process.kill(process.pid, 'SIGKILL')
  // The run may end first.
  if (strikes('cancel')) hive.cancel(runId).catch(() => undefined)
})

async function finish({ id: name, root, sandbox, parallel, cancelsAfterKill }) {
  const runs = []
  for (;;) {
    const id = `${name}-${runs.length}`
    let result = await hive
      .get(id)
      .status()
      .catch(() => undefined)
    if (!result) result = await hive.runProject({ id, workspace: { root }, sandbox, parallel })
    else if (result.open && cancelsAfterKill && isFirst(`${name}.cancel-after-kill`))
      result = await hive.cancel(id)
    else if (result.open) result = await hive.resume(id)
    runs.push(id)
    if (result.interrupted?.reason !== 'cancelled') return { runs, result }
  }
}

writeFileSync(join(folder, 'ends.json'), JSON.stringify(await Promise.all(trials.map(finish))))
await hive.close()
