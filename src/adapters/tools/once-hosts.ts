import { endOnce } from '../hosts/index.js'
import { ownerOf } from '../shell/background/registry.js'
import type { RunnableTool } from './tool.js'

/** A background process can use up a "once" after its call has returned. The next call goes without it, and reports that. */
export const withoutSpentHosts = <Tool extends RunnableTool>(tool: Tool): Tool => ({
  ...tool,
  run: (async (input, context) => {
    const spent = context.onceHosts ? await endOnce(ownerOf(context)) : []
    if (spent.length === 0) return tool.run(input, context)
    const onceHosts = context.onceHosts?.filter((host) => !spent.includes(host))
    const result = await tool.run(input, { ...context, onceHosts })
    const { hosts = { needed: [], used: [] } } = result
    return { ...result, hosts: { ...hosts, used: [...spent, ...hosts.used] } }
  }) satisfies RunnableTool['run'],
})
