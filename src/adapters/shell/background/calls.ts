/** What `__shell__` does for `background` and `stop`. */
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { describeProcess, hasEnded, type ProcessRecord } from '../../../domain/agent/processes.js'
import type { ToolResult } from '../../../domain/agent/transcript.js'
import { oneLine, paragraphs, shellWord } from '../../../domain/text.js'
import { endOnce } from '../../hosts/index.js'
import type { ToolContext } from '../../tools/tool.js'
import { outputsFolder } from '../../workspace/folders.js'
import { loopbackProblem } from '../loopback/index.js'
import { runCommand } from '../run-command.js'
import { stopWithAgent } from './lifetime.js'
import { ProcessLog } from './log.js'
import { BackgroundProcess } from './process.js'
import { currentRecords, saveRecord } from './records.js'
import { heldOwner, idleListeners, ownedBy, ownerOf, processes, runningIn } from './registry.js'

const MAX_RUNNING = 10
/** Long enough for a mistyped command to fail and a small server to listen. */
const FIRST_OUTPUT_MS = 800
const POLL_MS = 100

export const recordsOf = (context: ToolContext): Promise<ProcessRecord[]> =>
  currentRecords(context.store, context, context.membership?.host)

const listRunning = (records: ProcessRecord[]): string =>
  records.flatMap((each) => (hasEnded(each) ? [] : `${each.id} (${each.command})`)).join(', ') || 'none'

async function whyNotStart(
  records: ProcessRecord[],
  { settings, env }: ToolContext,
): Promise<string | undefined> {
  if (records.filter((each) => !hasEnded(each)).length >= MAX_RUNNING)
    return `At most ${MAX_RUNNING} can run at once. Stop one of: ${listRunning(records)}.`
  const problem = settings.sandbox !== 'off' && !settings.allowNetwork && (await loopbackProblem(env))
  return problem
    ? `Commands cannot share a loopback on this machine (${problem}). Run the server and its client in one command.`
    : undefined
}

function launch(command: string, record: ProcessRecord, context: ToolContext): BackgroundProcess {
  const { workspace, access, agent, env, uid, store } = context
  const { root } = workspace
  const owner = ownerOf(context)
  const isHeld = owner === heldOwner(root)
  const started: BackgroundProcess = new BackgroundProcess({
    record,
    owner,
    root,
    log: new ProcessLog(
      join(outputsFolder(env, uid), `process-${record.id}-${context.key.slice(0, 6)}.log`),
      env,
    ),
    run: ({ signal, background }) =>
      runCommand(command, { workspace, access, agent, owner, background }, { ...context, signal }),
    async onEnd() {
      // If the record cannot be stored, the agent is told that the process died with its worker.
      await Promise.allSettled([
        saveRecord(store, context, record),
        runningIn(root).length === 0 ? idleListeners.get(root)?.() : undefined,
      ])
      if (!isHeld) processes.delete(started)
    },
  })
  processes.add(started)
  if (!isHeld) void stopWithAgent(started, context.lifetime())
  return started
}

/** Waits a moment, or until the process ends or listens. Returns its ports. */
async function firstSigns(started: BackgroundProcess, signal: AbortSignal): Promise<number[]> {
  let ports: number[] = []
  for (const end = Date.now() + FIRST_OUTPUT_MS; Date.now() < end && started.isRunning && !signal.aborted;) {
    // The pause after a port shows lets the server print its address.
    const wasListening = ports.length > 0
    await Promise.race([sleep(POLL_MS), started.ended])
    if (wasListening) break
    ;({ ports } = await started.listening())
  }
  return ports
}

/** Waits for a process that has ended or is ending, and notes that this call's result tells of it. */
async function reportEnd(ending: BackgroundProcess, context: ToolContext): Promise<string> {
  await ending.ended
  ending.record.isReported = true
  await saveRecord(context.store, context, ending.record)
  return describeProcess({ ...ending.record, lastOutput: undefined })
}

export async function startProcess(command: string, context: ToolContext): Promise<ToolResult> {
  const records = await recordsOf(context)
  const problem = await whyNotStart(records, context)
  if (problem) return { text: `Not started. ${problem}`, isError: true }

  const record: ProcessRecord = {
    id: (records.at(-1)?.id ?? 0) + 1,
    command: oneLine(context.redact(command), 120),
    uid: context.uid,
    worker: { pid: process.pid, host: context.membership?.host },
  }
  await saveRecord(context.store, context, record)
  const started = launch(command, record, context)
  const ports = await firstSigns(started, context.signal)
  const output = started.log.tail()
  if (output) context.emit({ type: 'tool_output', agent: context.agent, delta: `${output}\n` })
  if (!started.isRunning) {
    const text = paragraphs(output, await reportEnd(started, context))
    const hosts = { needed: started.hosts?.needed ?? [], used: await endOnce(started.owner) }
    return { text, isError: record.exitCode !== 0, hosts }
  }

  const where = ports.length > 0 ? `It listens on port ${ports.join(', ')}.` : 'It listens on no port yet.'
  const text = paragraphs(
    `Started background process ${record.id}. ${where} Read its output with: tail -n 50 ${shellWord(started.log.path)}`,
    output && `Its output so far:\n${output}`,
  )
  return { text, isError: false }
}

export async function stopProcess(id: number, context: ToolContext): Promise<ToolResult> {
  const running = ownedBy(ownerOf(context)).find(({ record, isRunning }) => record.id === id && isRunning)
  if (running) {
    await running.stop('asked')
    return { text: await reportEnd(running, context), isError: false }
  }
  const records = await recordsOf(context)
  const record = records.find((each) => each.id === id)
  if (record && hasEnded(record)) return { text: describeProcess(record), isError: false }
  const why = record
    ? `Another worker has background process ${id}, and ends it with your work.`
    : `There is no background process ${id}.`
  return { text: `Not run. ${why} Running: ${listRunning(records)}.`, isError: true }
}
