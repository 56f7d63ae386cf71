/** One server's entry in a config file, in the spellings that MCP clients use. */
import { z } from 'zod'
import { isObject } from '../../domain/json.js'

const stringMap = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()], 'must be text'))
const toolSelection = z.union([z.boolean(), z.array(z.string())], 'must be true, false or a list of tools')
const toolList = z.array(z.string(), 'must be a list of tools').optional()

const FIELDS = {
  type: z.enum(['stdio', 'http', 'streamable-http', 'streamableHttp', 'sse']).optional(),
  command: z.string().min(1).optional(),
  args: z.array(z.string()).default([]),
  env: stringMap.default({}),
  cwd: z.string().default('.'),
  url: z.string().optional(),
  serverUrl: z.string().optional(),
  httpUrl: z.string().optional(),
  headers: stringMap.default({}),
  disabled: z.boolean().default(false),
  enabled: z.boolean().default(true),
  isActive: z.boolean().default(true),
  readOnly: toolSelection.default(false),
  needsApproval: toolSelection.default(false),
  disabledTools: toolList,
  excludeTools: toolList,
  includeTools: toolList,
  enabledTools: toolList,
  allowedTools: toolList,
  tools: z.preprocess((value) => (value === '*' ? [value] : value), toolList),
}

const normalise = (field: string) => field.toLowerCase().replace(/[_-]/g, '')
const CANONICAL = new Map(Object.keys(FIELDS).map((field) => [normalise(field), field]))

/** An unknown field whose name says that it limits the tools. Lists such as `alwaysAllow` only skip a prompt. */
const LIMITS_TOOLS =
  /^(?!.*(always|auto|timeout))(?=.*tool).*(disab|enab|clude|den[yi]|block|hid|allow|ignor|only|filter|config|(white|black)list)|^(allow|deny|block|white|black)list$|^(in|ex)cluded?$/

/** Tells a server's entry from a section that holds such entries. */
export const isEntry = (value: unknown): boolean =>
  isObject(value) &&
  Object.entries(value).some(
    ([field, text]) => /^(command|(server|http)?url)$/.test(normalise(field)) && typeof text === 'string',
  )

/**
 * Other clients keep fields of their own here, so unknown ones pass. But a field that guards a tool must not: so
 * `needs_approval` is read, and `blockedTools` is refused.
 */
function withCanonicalFields(entry: unknown, context: z.RefinementCtx): unknown {
  if (!isObject(entry)) return entry
  const fields = new Map<string, unknown>()
  for (const [written, value] of Object.entries(entry)) {
    const refuse = (message: string) => context.addIssue({ code: 'custom', path: [written], message })
    const field = CANONICAL.get(normalise(written))
    if (!field) {
      if (LIMITS_TOOLS.test(normalise(written)))
        refuse('is not read; name the tools in "disabledTools" or "includeTools" instead')
    } else if (fields.has(field)) refuse(`is "${field}" a second time; keep one`)
    else fields.set(field, value)
  }
  return Object.fromEntries(fields)
}

export const entrySchema = z
  .preprocess(withCanonicalFields, z.object(FIELDS))
  .transform(({ serverUrl, httpUrl, enabled, isActive, ...entry }) => {
    const {
      disabledTools = [],
      excludeTools = [],
      includeTools,
      enabledTools,
      allowedTools,
      tools,
      ...rest
    } = entry
    return {
      ...rest,
      url: entry.url ?? httpUrl ?? serverUrl,
      disabled: entry.disabled || !enabled || !isActive,
      withheld: [...disabledTools, ...excludeTools],
      /** A tool must be in each of these lists. */
      allowLists: [includeTools, enabledTools, allowedTools, tools].filter((list) => list !== undefined),
    }
  })

export type ServerEntry = z.infer<typeof entrySchema>
