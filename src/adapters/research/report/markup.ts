/** HTML that is safe by construction: whatever goes into a template is escaped, unless a template made it. */
class Markup {
  constructor(readonly source: string) {}
}
export type { Markup }

type Content = Markup | string | number | false | undefined | Content[]

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' }

function write(content: Content): string {
  if (content instanceof Markup) return content.source
  if (Array.isArray(content)) return content.map(write).join('')
  if (content === false || content === undefined) return ''
  return String(content).replace(/[&<>"\p{Cc}]/gu, (character) => ENTITIES[character] ?? ' ')
}

/** Attributes must be in double quotes. */
export const markup = (parts: TemplateStringsArray, ...contents: Content[]): Markup =>
  new Markup(parts.map((part, index) => part + write(contents[index])).join(''))
