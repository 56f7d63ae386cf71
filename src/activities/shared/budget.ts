import { charges } from '../../adapters/store/charges.js'
import { isCapped, overBudget } from '../../domain/run/budget.js'
import type { Cause } from '../../domain/run/memo.js'
import type { Step } from '../step/context.js'

/** Returns why the run is over budget, if it is. Does not read the store when no limit is set. */
export async function checkBudget(
  { reserve }: { reserve?: number },
  { store, uid, settings }: Step,
): Promise<Cause | undefined> {
  return isCapped(settings) ? overBudget(await charges(store, uid).total(), settings, reserve) : undefined
}
