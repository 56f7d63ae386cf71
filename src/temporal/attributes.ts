import { callOnce, type Target } from './connection.js'

/** All are of the type Keyword. */
export const SEARCH_ATTRIBUTES = ['WaggleKind', 'WaggleStatus', 'WaggleWorkspace']

// temporal.api.enums.v1.IndexedValueType
const KEYWORD = 2

export function attributesAreUsable(target: Target): Promise<boolean> {
  const { namespace } = target
  return callOnce(target, async ({ operatorService, workflowService }) => {
    const { customAttributes } = await operatorService.listSearchAttributes({ namespace })
    if (!SEARCH_ATTRIBUTES.every((name) => Number(customAttributes[name]) === KEYWORD)) return false
    // A new attribute is listed before the server's caches know it, and until then a query on it fails.
    const query = SEARCH_ATTRIBUTES.map((name) => `${name} = 'none'`).join(' AND ')
    await workflowService.countWorkflowExecutions({ namespace, query })
    return true
  }).catch(() => false)
}
