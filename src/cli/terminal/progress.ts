/** Turns a run's events into lines that stay and, at a terminal, a live view of what each agent is doing. */
import type { RunEvent } from '../../domain/run/events.js'
import { oneLine } from '../../domain/text.js'
import { clean, cleanAll } from '../views/clean.js'
import { highlight } from '../views/markdown.js'
import { bold, cyan, dim, indent, magenta, red, yellow } from '../views/style.js'
import { ProjectBoard } from './project-progress.js'
import { ResearchBoard } from './research-progress.js'
import { canDraw, fit, rowsOf, screen } from './screen.js'

const SPINNER = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏']
const LIVE_ROWS = 8
const KEPT_ROWS = 4
const KEPT_CHARACTERS = 2000

interface Activity {
  doing: 'thinking' | 'running'
  since: number
  /** The end of what has streamed so far. It is cleaned when drawn, as a sequence may span two pieces. */
  tail: string
}

const isSubAgent = (agent: string): boolean => agent.includes('/')

/** A session's agent goes by the session's key. */
const isSession = (agent: string): boolean => /^phase-[^/]*\//.test(agent)

/** These calls run no program, and their results are shown in other ways, or not worth showing. */
const isHandledByWorkflow = (name: string): boolean =>
  /^(__ask_user__|__sub_agent__|__output__|Task(Create|Update|Get|List))$/.test(name)

const tag = (agent: string): string =>
  isSubAgent(agent) ? magenta(`[${isSession(agent) ? agent : agent.slice(agent.indexOf('/') + 1)}] `) : ''

/** A progress bar draws over its line, so only its latest state counts. */
const asDrawn = (output: string): string => clean(output.replace(/[^\r\n]*\r+(?=[^\r\n])/g, ''))

function lastLines(text: string): string {
  const all = text.split('\n').filter((line) => line.trim() !== '')
  const kept = all.slice(-KEPT_ROWS).map((line) => oneLine(line, 200))
  return [...(all.length > KEPT_ROWS ? ['…'] : []), ...kept].join('\n')
}

export class Progress {
  private readonly active = new Map<string, Activity>()
  /** An agent's last words are the command's result, unless the run goes on after them. */
  private exitReasonFromLog = ''
  private board?: ResearchBoard
  private project?: ProjectBoard

  show(given: RunEvent): void {
    if (given.type === 'text' || given.type === 'tool_output') {
      const activity = this.active.get(given.agent)
      if (activity) activity.tail = (activity.tail + given.delta).slice(-KEPT_CHARACTERS)
      return
    }
    const event = cleanAll(given)
    if ('agent' in event && isSession(event.agent ?? '') && canDraw()) {
      if (event.type === 'tool_start') this.project?.showStep(event.agent, event.summary)
      if (event.type === 'model_start') this.project?.showStep(event.agent, 'thinking')
      return
    }
    switch (event.type) {
      case 'started':
        if (event.kind === 'research') this.board ??= new ResearchBoard()
        if (event.kind === 'project') this.project ??= new ProjectBoard(event.workspace ?? '.')
        screen.print(`${bold('Run')} ${event.runId} ${dim(event.url ?? '')}`.trimEnd())
        screen.showLive(() => this.liveLines())
        break
      case 'phase':
        this.printLastWords()
        if (this.board) this.board.showPhase(event.phase)
        else screen.print(bold(cyan(`── ${event.phase}`)))
        break
      case 'progress':
        this.board?.show(event.research)
        break
      case 'project':
        this.project?.show(event.project)
        break
      case 'notice':
        screen.print(yellow(`! ${event.message}`))
        break
      case 'retry':
        // What the failed attempt streamed is void. Other agents go on.
        for (const agent of this.active.keys())
          if (event.part === undefined ? !isSubAgent(agent) : agent === event.part) this.active.delete(agent)
        screen.print(
          yellow(
            `↻ ${event.part ? `${event.part}: ` : ''}${event.message} Trying again in ${Math.ceil(event.afterMs / 1000)} s.`,
          ),
        )
        break
      case 'model_start':
        this.printLastWords()
        this.begin(event.agent, 'thinking')
        break
      case 'model_end':
        this.onReply(event)
        break
      case 'tool_start':
        this.onToolStart(event)
        break
      case 'tool_end':
        this.onToolEnd(event)
        break
      default:
      // Prompts and the final result show the rest.
    }
  }

  private begin(agent: string, doing: Activity['doing']): void {
    this.active.set(agent, { doing, since: Date.now(), tail: '' })
  }

  private printLastWords(): void {
    if (this.exitReasonFromLog) screen.print(highlight(this.exitReasonFromLog))
    this.exitReasonFromLog = ''
  }

  private onReply({ agent, text, final }: Extract<RunEvent, { type: 'model_end' }>): void {
    this.active.delete(agent)
    if (text === '' || this.board) return
    if (isSubAgent(agent)) screen.print(fit(`${tag(agent)}${final ? 'done: ' : ''}${oneLine(text, 200)}`))
    // A planner's last words are a proposal in JSON, which the review shows as a plan.
    else if (final) this.exitReasonFromLog = this.project ? '' : text
    else screen.print(highlight(text))
  }

  private onToolStart({ agent, name, summary }: Extract<RunEvent, { type: 'tool_start' }>): void {
    if (isHandledByWorkflow(name)) this.active.delete(agent)
    else this.begin(agent, 'running')
    screen.print(fit(`${tag(agent)}${cyan('▸')} ${summary}`))
  }

  private onToolEnd({ agent, name, isError, excerpt }: Extract<RunEvent, { type: 'tool_end' }>): void {
    if (isHandledByWorkflow(name) && !isError) return
    const streamed = this.active.get(agent)?.tail
    this.active.delete(agent)
    // Sub-agents run side by side, so only their failures are worth the room.
    if (isSubAgent(agent) && !isError) return
    const output = lastLines(isError || !streamed ? excerpt : asDrawn(streamed))
    if (output === '') return
    const gutter = `${tag(agent)}  ${dim('│')} `
    screen.print(isError ? indent(red(output), gutter) : fit(indent(dim(output), gutter)))
  }

  private liveLines(): string[] {
    const now = Date.now()
    const spinner = cyan(SPINNER[Math.floor(now / 80) % SPINNER.length] ?? '')
    if (this.board) return this.board.liveLines(spinner)
    if (this.project?.isBusy) return this.project.liveLines(spinner)
    if (this.active.size === 0) return [spinner]
    const rowsEach = Math.max(Math.floor(LIVE_ROWS / this.active.size), 1)
    return [...this.active].flatMap(([agent, { doing, since, tail }]) => {
      const text = asDrawn(tail).trim()
      const rows = text ? rowsOf(text, 5).slice(-rowsEach) : []
      return [
        `${spinner} ${tag(agent)}${dim(`${doing} ${Math.floor((now - since) / 1000)} s`)}`,
        ...rows.map((row) => `  ${dim('│')} ${doing === 'thinking' ? row : dim(row)}`),
      ]
    })
  }
}
