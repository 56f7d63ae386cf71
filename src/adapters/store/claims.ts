/** At most one live run works in a folder. A claim is never released: it expires when its run closes. */
import { z } from 'zod'
import { commands } from '../../domain/commands.js'
import { WaggleError } from '../../domain/errors.js'
import { hashOf } from '../hash.js'
import type { Store } from './store.js'

const claimSchema = z.object({ runId: z.string(), uid: z.string() })
export type Claim = z.infer<typeof claimSchema>

export type IsLive = (claim: Claim) => Promise<boolean>

/** The same path is a different folder on each host, so the key includes the host. */
const claimsFolder = async ({ host }: Store, folder: string): Promise<string> =>
  `claims/${hashOf(folder)}${host ? `@${await host()}` : ''}`

export async function latestClaim(store: Store, folder: string): Promise<{ number: number; claim?: Claim }> {
  const number = (await store.blobs.list(await claimsFolder(store, folder))).reduce(
    (max, name) => Math.max(max, Number(name) || 0),
    0,
  )
  return {
    number,
    claim: await store.entry(`${await claimsFolder(store, folder)}/${number}`, claimSchema).read(),
  }
}

async function refuseIfLive(folder: string, claim: Claim | undefined, isLive: IsLive): Promise<void> {
  if (!claim || !(await isLive(claim))) return
  throw new WaggleError(
    `Run ${claim.runId} is still live in ${folder}. Resume it and let it finish, or cancel it.`,
    { code: 'conflict', next: commands.resume(claim.runId) },
  )
}

export async function requireUnclaimed(store: Store, folder: string, isLive: IsLive): Promise<void> {
  await refuseIfLive(folder, (await latestClaim(store, folder)).claim, isLive)
}

/** Claims are numbered, and only one of two runs that race can create the next number. */
export async function claimFolder(
  store: Store,
  folder: string,
  ownClaim: Claim,
  isLive: IsLive,
): Promise<void> {
  for (;;) {
    const { number, claim } = await latestClaim(store, folder)
    if (claim?.uid === ownClaim.uid) return
    await refuseIfLive(folder, claim, isLive)
    if (await store.entry(`${await claimsFolder(store, folder)}/${number + 1}`, claimSchema).create(ownClaim))
      return
  }
}
