/** Applies a config's lists of tools to withhold and to allow. */
import type { Tool } from '@modelcontextprotocol/sdk/types.js'
import { StepError } from '../../domain/errors.js'
import { suggester } from '../../domain/project/plan/suggest.js'
import type { McpServer } from './config.js'
import { toolName } from './present.js'

/** A name may have `*` in it, or arguments after it, as in `search(query)`. */
function patternOf(name: string): RegExp {
  const literals = name
    .trim()
    .replace(/\(.*\)$/, '')
    .split('*')
  return new RegExp(`^${literals.map((literal) => literal.replace(/\W/g, '\\$&')).join('.*')}$`)
}

export function offeredTools(server: McpServer, tools: Tool[]): Tool[] {
  const { name: at, withheld, withheldByFile, allowLists } = server
  const isIn = (list: string[], { name }: Tool) => {
    const spellings = [name, toolName(at, name), `${at}__${name}`, `mcp_${at}_${name}`, `mcp__${at}`]
    return list.map(patternOf).some((pattern) => spellings.some((spelling) => pattern.test(spelling)))
  }
  const offered = tools.filter(
    (tool) => !isIn([...withheld, ...withheldByFile], tool) && allowLists.every((list) => isIn(list, tool)),
  )

  // Lists outlive a server's tools, so an unknown name passes, unless it looks like a typo for one that is offered.
  const suggest = suggester()
  const known = new Map(offered.map(({ name }) => [name.toLowerCase(), name]))
  for (const name of withheld.filter((each) => !tools.some((tool) => isIn([each], tool)))) {
    const meant = suggest(name.replace(`mcp__${at}__`, '').toLowerCase(), known)
    if (meant === undefined) continue
    throw new StepError(
      'mcp',
      `${server.path} in ${server.file} withholds ${name}, which that server lacks. Write ${meant} if you meant that, or else remove it.`,
    )
  }
  return offered
}
