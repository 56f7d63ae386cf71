/** Finds the facts that an agent is told. domain/agent/facts.ts has the rules for telling them. */
import { commandRules, describeDate } from '../../domain/agent/environment.js'
import { toldSoFar, updateFor, type Facts, type Told } from '../../domain/agent/facts.js'
import { instructionFacts } from '../../domain/agent/instructions.js'
import type { Message } from '../../domain/agent/messages.js'
import type { AgentSpec } from '../../domain/agent/spec.js'
import type { Step } from '../step/context.js'
import { factsOfProcesses } from './processes.js'

interface Listener {
  path: string
  spec: AgentSpec
  /** What the agent knows so far. Use it to withdraw a fact only from an agent that was told it. */
  told: Told
  /** Its model's context window, in tokens, where that is known. */
  window?: number
}

/**
 * Every source is asked when an agent starts and before each of its requests, so it must be quick. On a cluster it may
 * run on any worker: it can read the settings and the store, but not the workspace.
 */
type FactSource = (agent: Listener, step: Step) => Facts | Promise<Facts>

/** Add a new source here. Of two facts with one name, the later wins. */
const SOURCES: FactSource[] = [
  () => ({ date: describeDate(new Date()) }),
  ({ spec }) => spec.facts?.surveyed ?? {},
  ({ spec }, { settings }) => commandRules(spec, settings),
  async ({ path, told, window = Infinity }, { data }) =>
    instructionFacts((await data.instructions(path).read())?.files ?? [], told, window),
  factsOfProcesses,
]

export async function currentFacts(agent: Listener, step: Step): Promise<Facts> {
  const found = await Promise.all(SOURCES.map(async (source) => source(agent, step)))
  const facts = found.flatMap((each) => Object.entries(each))
  return Object.fromEntries(facts.map(([name, sentence]) => [name, step.redact(sentence).toWellFormed()]))
}

/** The message that tells an agent what has changed since `messages`. Undefined if nothing has. */
export async function nextUpdate(
  agent: Omit<Listener, 'told'>,
  messages: Message[],
  step: Step,
): Promise<Message | undefined> {
  const { facts } = agent.spec
  if (!facts) return undefined
  const told = toldSoFar(facts.stated, messages)
  return updateFor(await currentFacts({ ...agent, told }, step), told)
}
