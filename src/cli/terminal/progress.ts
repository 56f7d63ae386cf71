/** Turns a run's events into permanent lines and, at a terminal, a live view of what each agent is doing. */
import type { RunEvent } from '../../domain/run/events.js'
import { oneLine } from '../../domain/text.js'
import { clean, cleanAll } from '../views/clean.js'
import { checkLine } from '../views/run.js'
import { highlight } from '../views/markdown.js'
import { editView } from '../views/patch.js'
import { bold, cyan, dim, indent, magenta, red, yellow } from '../views/style.js'
import { ProjectDisplay } from './project-progress.js'
import { ResearchDisplay } from './research-progress.js'
import { canRedraw, fit, wrapped, wrapToRows, screen } from './screen.js'

const SPINNER = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏']
const MAX_LIVE_ROWS = 8
const MAX_OUTPUT_ROWS = 4
const MAX_TAIL_CHARS = 2000

interface Activity {
  state: 'thinking' | 'running'
  since: number
  /** The end of what has streamed so far. It is cleaned when drawn, as an escape sequence may span two chunks. */
  tail: string
  /** What the tail is. All but the reply's text is dimmed. */
  streams?: 'text' | 'reasoning' | 'tool_output'
}

const isSubAgent = (agent: string): boolean => agent.includes('/')

/** A project session's agent is named by the session's key. */
const isSession = (agent: string): boolean => /^phase-[^/]*\//.test(agent)

/** These tools run no command. Their results are shown elsewhere, or are not worth showing. */
const isHandledByWorkflow = (name: string): boolean =>
  /^(__ask_user__|__sub_agent__|__output__|Task(Create|Update|Get|List))$/.test(name)

const agentPrefix = (agent: string): string =>
  isSubAgent(agent) ? magenta(`[${isSession(agent) ? agent : agent.slice(agent.indexOf('/') + 1)}] `) : ''

/** Keeps only the last state of a line that is redrawn with `\r`, such as a progress bar. */
const collapseRedraws = (output: string): string => clean(output.replace(/[^\r\n]*\r+(?=[^\r\n])/g, ''))

function lastLines(text: string): string {
  const all = text.split('\n').filter((line) => line.trim() !== '')
  const kept = all.slice(-MAX_OUTPUT_ROWS).map((line) => oneLine(line, 400))
  return [...(all.length > MAX_OUTPUT_ROWS ? ['…'] : []), ...kept].join('\n')
}

type ToolStart = Extract<RunEvent, { type: 'tool_start' }>

/** A task call's summary is its JSON, which programs may read, so only the terminal rewords it. */
function callLine({ name, summary, input }: ToolStart): string {
  const words = [input.taskId, input.subject, input.status].filter(
    (word) => typeof word === 'string' || typeof word === 'number',
  )
  const isTaskChange = (name === 'TaskCreate' || name === 'TaskUpdate') && words.length > 0
  return isTaskChange ? oneLine(`task: ${words.join(', ')}`, 120) : summary
}

type ToolEnd = Extract<RunEvent, { type: 'tool_end' }>

interface ProgressOptions {
  /** The patch of a call that has ended. It is asked for only at a terminal. */
  diffOf: (call: ToolEnd) => Promise<string>
  /** A conversation has no header for each turn, and shows a final reply at once. */
  inConversation?: boolean
  /** True while the run waits for a person, when a spinner would mislead. */
  isWaiting?: () => boolean
}

export class Progress {
  /** Resolves once every event so far is on the screen. */
  shown: Promise<void> = Promise.resolve()
  private readonly active = new Map<string, Activity>()
  /** The agent's final reply. The command prints it as its result, so it is printed here only if the run continues. */
  private heldReply = ''
  private research?: ResearchDisplay
  private project?: ProjectDisplay

  constructor(private readonly options: ProgressOptions) {}

  /** Events are shown in order, though a call's diff takes a moment to read. */
  show(event: RunEvent): Promise<void> {
    if (canRedraw()) this.shown = this.shown.then(async () => this.draw(event, await this.patchFor(event)))
    else this.draw(event, '')
    return this.shown
  }

  /** Clears the live view. What had streamed of a reply or command that was cut short stays on the screen. */
  stop(): void {
    screen.showLive(undefined)
    for (const [agent, { tail, streams }] of this.active) {
      const text = collapseRedraws(tail).trim()
      if (text === '' || isSubAgent(agent)) continue
      if (streams === 'text') screen.print(dim(`${text}…`))
      if (streams === 'tool_output') screen.print(fit(indent(dim(lastLines(text)), `  ${dim('│')} `)))
    }
    this.active.clear()
  }

  private async patchFor(event: RunEvent): Promise<string> {
    if (event.type !== 'tool_end' || this.research || isSession(event.agent)) return ''
    // The run does not depend on its display, and `waggle diff` reports what is wrong with the checkpoints.
    return this.options.diffOf(event).catch(() => '')
  }

  private draw(given: RunEvent, patch: string): void {
    if ('delta' in given) {
      const activity = this.active.get(given.agent)
      if (!activity) return
      const earlier = activity.streams === given.type ? activity.tail : ''
      Object.assign(activity, { streams: given.type, tail: (earlier + given.delta).slice(-MAX_TAIL_CHARS) })
      return
    }
    const event = cleanAll(given)
    if ('agent' in event && isSession(event.agent ?? '') && canRedraw()) {
      if (event.type === 'tool_start') this.project?.showStep(event.agent, event.summary)
      if (event.type === 'model_start') this.project?.showStep(event.agent, 'thinking')
      return
    }
    if (this.research && event.type === 'tool_start') this.research.showStep(event.agent, event.summary)
    if (this.research && event.type.startsWith('tool_')) return
    switch (event.type) {
      case 'started':
        if (event.kind === 'research') this.research ??= new ResearchDisplay()
        if (event.kind === 'project') this.project ??= new ProjectDisplay(event.workspace ?? '.')
        if (!this.options.inConversation)
          screen.print(`${bold('Run')} ${event.runId} ${dim(event.url ?? '')}`.trimEnd())
        screen.showLive(() => this.liveLines())
        break
      case 'phase':
        this.printHeldReply()
        if (this.research) this.research.showPhase(event.phase)
        else if (!this.options.inConversation) screen.print(bold(cyan(`── ${event.phase}`)))
        break
      case 'progress':
        this.research?.show(event.research)
        break
      case 'project':
        this.project?.show(event.project)
        break
      case 'notice':
        screen.print(yellow(wrapped(`! ${event.message}`)))
        break
      case 'retry':
        // Discard what the failed attempt streamed. Other agents are not affected.
        for (const agent of this.active.keys())
          if (event.part === undefined ? !isSubAgent(agent) : agent === event.part) this.active.delete(agent)
        screen.print(
          yellow(
            wrapped(
              `↻ ${event.part ? `${event.part}: ` : ''}${event.message} Trying again in ${Math.ceil(event.afterMs / 1000)} s.`,
            ),
          ),
        )
        break
      case 'model_start':
        this.printHeldReply()
        this.begin(event.agent, 'thinking')
        break
      case 'model_end':
        this.onReply(event)
        break
      case 'tool_start':
        this.onToolStart(event)
        break
      case 'tool_end':
        this.onToolEnd(event, patch)
        if (patch) screen.print(fit(indent(editView(patch))))
        break
      case 'check':
        this.onCheck(event)
        break
      default:
      // Prompts and the final result show the rest.
    }
  }

  private begin(agent: string, state: Activity['state']): void {
    this.active.set(agent, { state, since: Date.now(), tail: '' })
  }

  private printHeldReply(): void {
    if (this.heldReply) screen.print(highlight(this.heldReply, wrapped))
    this.heldReply = ''
  }

  private onReply({ agent, text, final }: Extract<RunEvent, { type: 'model_end' }>): void {
    this.active.delete(agent)
    if (text === '' || this.research) return
    if (isSubAgent(agent))
      screen.print(fit(`${agentPrefix(agent)}${final ? 'done: ' : ''}${oneLine(text, 200)}`))
    // A project planner's final reply is a JSON proposal, which the review shows as a plan.
    else if (final && !this.options.inConversation) this.heldReply = this.project ? '' : text
    else screen.print(`${this.options.inConversation ? '\n' : ''}${highlight(text, wrapped)}`)
  }

  private onToolStart(call: ToolStart): void {
    const { agent, name } = call
    if (isHandledByWorkflow(name)) this.active.delete(agent)
    else this.begin(agent, 'running')
    screen.print(fit(`${agentPrefix(agent)}${cyan('▸')} ${callLine(call)}`))
  }

  private onToolEnd({ agent, name, isError, output: result }: ToolEnd, patch: string): void {
    if (isHandledByWorkflow(name) && !isError) return
    const streamed = this.active.get(agent)?.tail
    this.active.delete(agent)
    // Sub-agents run in parallel, so show only their failures.
    if (isSubAgent(agent) && !isError) return
    // The diff says more than "Wrote a.txt" does.
    if (patch && !isError && !streamed) return
    const output = lastLines(collapseRedraws(isError || !streamed ? result.slice(-MAX_TAIL_CHARS) : streamed))
    if (output === '') return
    const gutter = `${agentPrefix(agent)}  ${dim('│')} `
    const rows = canRedraw() ? wrapToRows(output, 5).join('\n') : output
    screen.print(isError ? indent(red(rows), gutter) : fit(indent(dim(output), gutter)))
  }

  /** A project's rows show its sessions' passes. */
  private onCheck(event: Extract<RunEvent, { type: 'check' }>): void {
    if (this.project && event.passed) return
    if (!event.passed) this.printHeldReply()
    screen.print(fit(`${this.project ? magenta(`[${event.session}] `) : ''}check ${checkLine(event).trim()}`))
    if (!event.passed && !this.project) screen.print(indent(red(lastLines(event.output)), `  ${dim('│')} `))
  }

  private liveLines(): string[] {
    if (this.options.isWaiting?.()) return []
    const now = Date.now()
    const spinner = cyan(SPINNER[Math.floor(now / 80) % SPINNER.length] ?? '')
    if (this.research) return this.research.liveLines(spinner)
    if (this.project?.isBusy) return this.project.liveLines(spinner)
    if (this.active.size === 0) return [spinner]
    const rowsEach = Math.max(Math.floor(MAX_LIVE_ROWS / this.active.size), 1)
    return [...this.active].flatMap(([agent, { state, since, tail, streams }]) => {
      const text = collapseRedraws(tail).trim()
      const rows = text ? wrapToRows(text, 5).slice(-rowsEach) : []
      return [
        `${spinner} ${agentPrefix(agent)}${dim(`${state} ${Math.floor((now - since) / 1000)} s`)}`,
        ...rows.map((row) => `  ${dim('│')} ${streams === 'text' ? row : dim(row)}`),
      ]
    })
  }
}
