/** Finds the one host that does a run's work on files. The hosts are asked, since only they can see their disks. */
import { chooseHost, describeStore, type Offer, type HostRequirements } from '../../domain/run/hosts.js'
import type { Run } from './run.js'

export interface Placement {
  offer: Offer
  warning?: string
}

function storeWarning(chosen: Offer, offers: Offer[]): string | undefined {
  const stray = offers.find(({ store }) => store.id !== chosen.store.id)
  return (
    stray &&
    `The run's store is ${describeStore(chosen.store)}, but the host ${stray.host} uses ${describeStore(stray.store)}, and will hand steps back. Give every worker the same WAGGLE_STORE.`
  )
}

async function askHosts(run: Run, hosts: string[], wants: HostRequirements) {
  const answers = await Promise.all(hosts.map((host) => run.tryOn(host, 'offerHost', wants)))
  return {
    offers: answers.filter((offer) => offer !== undefined),
    silent: hosts.filter((_, index) => !answers[index]),
  }
}

/** The host for a new run, or why there is none. */
export async function placeRun(
  run: Run,
  wants: HostRequirements,
  named?: string,
): Promise<Placement | string> {
  const { offer: first, others } = await run.anywhere('find the hosts').surveyHosts(wants)
  const isFirstAsked = (named ?? first.host) === first.host
  const { offers, silent } = await askHosts(
    run,
    named === undefined ? others : isFirstAsked ? [] : [named],
    wants,
  )
  if (named !== undefined && silent.length > 0) {
    const serving = [first.host, ...others].filter((host) => host !== named).sort()
    return `The host ${named} does not answer. Start its worker, or name one of: ${serving.join(', ')}.`
  }
  if (isFirstAsked) offers.unshift(first)
  const offer = chooseHost(offers, wants, silent)
  return typeof offer === 'string' ? offer : { offer, warning: storeWarning(offer, offers) }
}

/** A host that can stand in for one that has gone: it has the run's store, and lacks nothing. */
export async function findFallbackHost(run: Run, wants: HostRequirements, gone: string, storeId?: string) {
  const { offer: first, others } = await run.anywhere('find another host').surveyHosts(wants)
  const { offers } = await askHosts(
    run,
    others.filter((host) => host !== gone),
    wants,
  )
  return [first, ...offers].find(
    ({ problem, missing, store }) => problem === undefined && missing === 0 && store.id === storeId,
  )?.host
}
