import { charges } from '../../adapters/store/charges.js'
import { isCapped, overBudget } from '../../domain/run/budget.js'
import type { Cause } from '../../domain/run/memo.js'
import type { Step } from '../step/context.js'

/** Why the run may spend no more, if so. A run with no cap reads nothing. */
export async function checkBudget(
  { reserve }: { reserve?: number },
  { store, uid, settings }: Step,
): Promise<Cause | undefined> {
  return isCapped(settings) ? overBudget(await charges(store, uid).total(), settings, reserve) : undefined
}
