// Chooses, from a seed, where a trial is killed.
import { createHash } from 'node:crypto'

export interface Point {
  name: string
  subject: string
}

/** A point that a trial came to, with the areas that it was in. */
export interface Passed extends Point {
  areas: string[]
}

export type Victim = 'worker' | 'server' | 'both'

/** What the person does after the last kill. A rewind follows a cancel. */
export const ENDINGS = ['resume', 'cancel', 'rewind'] as const
export type Ending = (typeof ENDINGS)[number]

/** Strikes when the trial comes to a point for the nth time, or `afterMs` later. With no subject or area, any will do. */
export interface Kill {
  name: string
  subject?: string
  area?: string
  nth: number
  afterMs?: number
  victim: Victim
  /** The person does this, and does not resume. */
  then?: 'cancel' | 'rewind'
}

/** No fault point of the product: the harness counts it when it starts a command. */
export const PROCESS_STARTED = 'process.started'

/** The areas of the two commands that stop a run. */
export const [CANCELLING, REWINDING] = ['`cancel` itself', '`rewind` itself']

const KILLS_IF_RESUMED = 14
const KILLS_BEFORE_A_STOP = 3

export const fits = (kill: Kill, { name, subject, areas }: Passed): boolean =>
  kill.name === name && (kill.subject ?? subject) === subject && (!kill.area || areas.includes(kill.area))

/** Gives whole numbers below a bound. */
export function dice(seed: string) {
  let rolls = 0
  const below = (bound: number) =>
    createHash('sha256').update(`${seed} ${rolls++}`).digest().readUInt32BE() % bound
  return { below, pick: <Item>(items: Item[]) => items[below(items.length)] }
}

const distinct = (values: string[]) => [...new Set(values)].sort()

/** `trace` holds the points that an undisturbed run passed. */
export function chooseKills(seed: string, trace: Passed[], howMany: number): Kill[] {
  const { below, pick } = dice(seed)

  // By name first, so that a point that is passed once is as likely as one that is passed a hundred times.
  function atPoint(area?: string) {
    const points = trace.filter(
      ({ name, areas }) => name !== PROCESS_STARTED && (!area || areas.includes(area)),
    )
    const names = points.map((point) => point.name)
    // The end of a step stands for every activity, so it has more chances.
    const name = pick(distinct(names).flatMap((each) => Array(each === 'step.finished' ? 3 : 1).fill(each)))
    const subjects = points.filter((point) => point.name === name).map((point) => point.subject)
    const subject = pick(distinct(subjects))
    return { name, subject, area, nth: 1 + below(subjects.filter((each) => each === subject).length) }
  }
  const anywhere = () => atPoint()
  const inArea = () => atPoint(pick([undefined, ...distinct(trace.flatMap(({ areas }) => areas))]))
  const steps = trace.filter(({ name }) => name === 'step.started').length
  const atWork = () => ({ name: 'step.started', nth: 1 + below(steps), afterMs: below(300) })
  const whileStarting = () => ({ name: PROCESS_STARTED, nth: 1 + below(howMany), afterMs: below(2500) })
  const whileRecovering = () => ({
    name: 'step.retried',
    nth: 1 + below(Math.ceil(howMany / 2)),
    afterMs: below(50),
  })

  const ways = [
    ...[...Array(5).fill(anywhere), ...Array(5).fill(inArea)],
    ...[atWork, atWork, whileStarting, whileRecovering],
  ]
  return Array.from({ length: howMany }, () => ({
    ...pick(ways)(),
    victim: pick<Victim>(['worker', 'worker', 'worker', 'both', 'both', 'server']),
  }))
}

/** The kills of one trial. One that ends in a stop has few, and then one in each command that stops it. */
export function killsFor(seed: string, trace: Passed[], ending: Ending): Kill[] {
  if (ending === 'resume') return chooseKills(seed, trace, KILLS_IF_RESUMED)
  const { below, pick } = dice(`${seed} ${ending}`)
  const victim = () => pick<Victim>(['worker', 'worker', 'both'])
  const last = chooseKills(`${seed} last`, trace, 50).find(({ name }) => !/process|retried/.test(name))!
  const cancelling = pick([
    { name: PROCESS_STARTED, nth: 1, afterMs: below(2500) },
    { name: 'run.cancelled', nth: 1, afterMs: pick([undefined, below(200)]) },
  ])
  const rewinding = pick([
    { name: 'merge.journaled', nth: 1 },
    { name: 'merge.edited', nth: 1 + below(2) },
    { name: 'merge.applied', nth: 1 },
    { name: 'file.drafted', nth: 1 + below(4) },
  ])
  return [
    { ...last, victim: victim(), then: ending },
    ...chooseKills(seed, trace, KILLS_BEFORE_A_STOP),
    ...(below(2) ? [{ ...cancelling, area: CANCELLING, victim: victim() }] : []),
    { ...rewinding, area: REWINDING, victim: victim() },
  ]
}
